// Recognising rows that are equal, whatever their storage.
#pragma once

#include <cstdint>

#include "lowdim/data.hpp"

namespace lowdim::detail {

/// Whether row `i` of `a` equals row `j` of `b`, which is as wide. NaN equals NaN.
bool same_row(const Data& a, Index i, const Data& b, Index j);

/// Whether both hold the same values. In a graph a stored zero is an edge, so two sparse matrices
/// must also store as many entries in each row.
bool same_values(const Data& a, const Data& b);

/// A hash of each row's values. Zeros add nothing, so sparse and dense rows agree.
/// Stored models depend on these exact numbers, through `fingerprint`.
std::vector<std::uint64_t> row_hashes(const Data& x, const Context& context);

/// A hash of all the values, to notice that borrowed training data has been changed.
std::uint64_t fingerprint(const Data& x, const Context& context);

/// For each row, the first one that equals it.
std::vector<Id> first_copies(const Data& x, const Context& context);

/// Finds rows by their values.
class RowMatcher {
public:
    RowMatcher(const Data& training, const Context& context);

    /// For each query, the first of the same `training` rows that equals it, or -1.
    std::vector<Id> matches(const Data& training, const Data& queries,
                            const Context& context) const;

private:
    std::vector<std::uint64_t> hashes_;
    std::vector<Id> by_hash_;
};

}  // namespace lowdim::detail
