// Every failure of the core is one of these exceptions.
#pragma once

#include <stdexcept>

namespace lowdim {

/// The base of all of lowdim's exceptions.
struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};
/// The data or an option cannot be used; the message names the cause.
struct InvalidArgument : Error {
    using Error::Error;
};
/// An eigensolver ran out of steps before its residuals met the tolerance.
struct NotConverged : Error {
    using Error::Error;
};
/// The work needs more memory than the process can have. Thrown before it starts.
struct OutOfMemory : Error {
    using Error::Error;
};
/// A precomputed graph falls into pieces, and the distances between them are unknown.
struct DisconnectedGraph : Error {
    using Error::Error;
};
/// The progress callback returned false.
struct Cancelled : Error {
    Cancelled() : Error("cancelled") {}
};

}  // namespace lowdim
