// How each type of field crosses between a record and Python, and what the stub calls it.
#pragma once

#include "convert.hpp"

namespace lowdim::python {

/// An enumeration's values by their names in Python, which are scikit-learn's where it has them.
template <class Enum>
using Choices = std::vector<std::pair<std::string, Enum>>;

/// Each enumeration's binding sets this before a record uses it.
template <class Enum>
inline Choices<Enum> choices;

template <class T>
concept EigenMatrix = std::is_base_of_v<Eigen::MatrixBase<T>, T>;
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Sequence = std::is_base_of_v<std::vector<typename T::value_type>, T>;
template <class T>
concept Function = requires(T value) { value.template target<PythonFunction>(); };

template <class T>
std::string type_name() {
    if constexpr (std::is_same_v<T, bool>)
        return "bool";
    else if constexpr (std::is_integral_v<T>)
        return "int";
    else if constexpr (std::is_floating_point_v<T>)
        return "float";
    else if constexpr (std::is_enum_v<T>)
        return "str";
    else if constexpr (EigenMatrix<T> || Sequence<T>)
        return "Array";
    else if constexpr (std::is_base_of_v<Data, T>)
        return "Matrix";
    else if constexpr (Optional<T>)
        return type_name<typename T::value_type>() + " | None";
    else if constexpr (Function<T>)
        return "Callable[..., Any] | None";
    else
        return py::str(py::type::of<T>().attr("__name__"));
}

/// Arrays come as views, which keep `owner` alive. A record is copied, since the garbage collector
/// would not see its hold on the owner.
template <class T>
py::object to_python(T& value, py::handle owner) {
    if constexpr (std::is_enum_v<T>) {
        return py::str(
            std::ranges::find(choices<T>, value, &std::pair<std::string, T>::second)->first);
    } else if constexpr (Sequence<T>) {
        return array_over(value.data(), std::ssize(value), owner);
    } else if constexpr (std::is_base_of_v<Data, T>) {
        return matrix_to_python(value, owner);
    } else if constexpr (Optional<T>) {
        return value ? to_python(*value, owner) : py::none();
    } else if constexpr (Function<T>) {
        const PythonFunction* const stored = value.template target<PythonFunction>();
        return stored ? py::reinterpret_borrow<py::object>(stored->function) : py::none();
    } else if constexpr (EigenMatrix<T>) {
        return py::cast(value, py::return_value_policy::reference_internal, owner);
    } else {
        return py::cast(value, py::return_value_policy::copy);
    }
}

/// Rows of data are referred to. All else is copied, so that no view of a record can dangle.
template <class T>
T from_python(py::handle value) {
    if constexpr (std::is_enum_v<T>) {
        const auto name = value.cast<std::string>();
        const auto found = std::ranges::find(choices<T>, name, &std::pair<std::string, T>::first);
        require(found != choices<T>.end(), "unknown choice '", name, "'");
        return found->second;
    } else if constexpr (Sequence<T>) {
        // Through double, an index too wide for its type is seen, and does not wrap around.
        using Item = typename T::value_type;
        py::list kept;
        const std::span<const double> items = values_of<double>(value, kept);
        if constexpr (std::is_integral_v<Item>) {
            const auto fits = [](double item) {
                return std::abs(item) < double(std::numeric_limits<Item>::max());
            };
            require(std::ranges::all_of(items, fits), "an index is out of range");
        }
        return std::vector<Item>(items.begin(), items.end());
    } else if constexpr (std::is_base_of_v<Data, T>) {
        return kept_matrix(value);
    } else if constexpr (Optional<T>) {
        return value.is_none() ? T() : T(from_python<typename T::value_type>(value));
    } else if constexpr (Function<T>) {
        return value.is_none() ? T() : T(PythonFunction{value});
    } else {
        return value.cast<T>();
    }
}

}  // namespace lowdim::python
