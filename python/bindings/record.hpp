// Options and models as immutable Python classes. One list of fields gives each its constructor,
// its properties, `replace`, and `_fields`, from which the pickle and the stub are made.
//
// The core holds a Python function by a bare handle, since the garbage collector could not see a
// reference there. Each Python object lists those that it may hold in its own `_functions`.
#pragma once

#include "fields.hpp"

namespace lowdim::python {

struct Field {
    const char* name;
    std::string type;
    py::object (*get)(void* record, py::handle owner);
    void (*set)(void* record, py::handle value);
};

/// `Owner` is the bound class, which may derive from the one that declares the member.
template <class Owner, auto member>
Field field(const char* name) {
    using T = std::remove_cvref_t<decltype(std::declval<Owner>().*member)>;
    return {name, type_name<T>(),
            [](void* record, py::handle owner) {
                return to_python(static_cast<Owner*>(record)->*member, owner);
            },
            [](void* record, py::handle value) {
                static_cast<Owner*>(record)->*member = from_python<T>(value);
            }};
}

/// A member of `Self`, under its own name.
#define LOWDIM_FIELD(name) field<Self, &Self::name>(#name)

inline py::object functions_of(py::handle record) {
    return py::getattr(record, "_functions", py::tuple());
}

/// Sets some fields of a record that Python has not seen yet.
inline void assign(py::handle self, void* record, const std::vector<Field>& fields,
                   const py::kwargs& values) {
    py::object functions = functions_of(self);
    for (const auto [key, value] : values) {
        const auto name = key.cast<std::string>();
        const auto found = std::ranges::find(fields, name, &Field::name);
        require(found != fields.end(), "there is no field '", name, "'");
        try {
            found->set(record, value);
        } catch (const py::cast_error&) {
            throw InvalidArgument(message("the field '", name, "' takes ", found->type,
                                          " of its own shape and range"));
        }
        functions = functions +
                    (PyCallable_Check(value.ptr()) ? py::make_tuple(value) : functions_of(value));
    }
    self.attr("_functions") = functions;
}

/// What the code for all records needs to know of one.
struct RecordType {
    std::vector<Field> fields;
    void* (*address)(py::handle self);
    py::object (*copy)(py::handle self);
};

inline void add_fields(py::object cls, RecordType own) {
    const auto type = std::make_shared<const RecordType>(std::move(own));
    py::dict annotations;
    for (const Field& field : type->fields) {
        annotations[field.name] = field.type;
        const py::cpp_function getter([type, &field](py::handle self) {
            py::object value = field.get(type->address(self), self);
            if (py::hasattr(value, "_fields")) value.attr("_functions") = functions_of(self);
            return value;
        });
        cls.attr(field.name) = py::module_::import("builtins").attr("property")(getter);
    }
    cls.attr("_fields") = annotations;
    const auto replace = [type](py::handle self, const py::kwargs& values) {
        const py::object copy = type->copy(self);
        copy.attr("_functions") = functions_of(self);
        assign(copy, type->address(copy), type->fields, values);
        return copy;
    };
    cls.attr("replace") = py::cpp_function(replace, py::name("replace"), py::is_method(cls));
    const auto initialize = [type, with_defaults = py::object(cls.attr("__init__"))](
                                py::handle self, const py::kwargs& values) {
        with_defaults(self);
        assign(self, type->address(self), type->fields, values);
    };
    cls.attr("__init__") = py::cpp_function(initialize, py::name("initialize"), py::is_method(cls));
}

/// Binds `Self`. The records among its fields must be bound already.
template <class Self>
py::class_<Self> bind_record(py::module_& m, const char* name, std::vector<Field> fields) {
    py::class_<Self> cls(m, name, py::module_local(), py::dynamic_attr());
    cls.def(py::init());
    add_fields(cls,
               {std::move(fields), [](py::handle self) -> void* { return &self.cast<Self&>(); },
                [](py::handle self) { return py::cast(Self(self.cast<const Self&>())); }});
    return cls;
}

/// A new record, as a bound function returns it.
template <class T>
struct Made : py::object {
    using py::object::object;
};

/// `work()`, run without the GIL, as a record that may hold the functions of `source`.
template <class Source, class Work>
auto made_from(const Source& source, Work&& work) {
    const py::object record = py::cast(released(work));
    record.attr("_functions") = functions_of(py::cast(&source, py::return_value_policy::reference));
    return py::reinterpret_borrow<Made<decltype(work())>>(record);
}

/// Binds a method's fit under `name`, and its model's `transform`.
template <class Model, class Options>
void bind_method(py::module_& m, py::class_<Model>& cls, const char* name,
                 Model (*fit)(const Data&, const Options&, const Context&)) {
    m.def(
        name,
        [fit](const Data& x, const Options& options, const Context& context) {
            return made_from(options, [&] { return fit(x, options, context); });
        },
        "x"_a, "options"_a, "context"_a);
    cls.def("transform", &Model::transform, "x"_a, "context"_a, WithoutGil());
}

}  // namespace lowdim::python

template <class T>
struct pybind11::detail::handle_type_name<lowdim::python::Made<T>> {
    static constexpr auto name = const_name<T>();
};
