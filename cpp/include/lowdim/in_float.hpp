// Float input gives float coordinates.
#pragma once

#include "lowdim/data.hpp"

namespace lowdim {

/// A model whose `embedding` and `transform` are rounded to float. It is the same model beneath.
template <class Model>
struct InFloat : Model {
    Matrix<float> embedding;

    Matrix<float> transform(const Data& x, const Context& context = {}) const {
        if constexpr (requires { Model::template transform<float>(x, context); })
            return Model::template transform<float>(x, context);
        else
            return Model::transform(x, context).template cast<float>();
    }
};

namespace detail {

template <class X>
concept FloatMatrix = std::is_same_v<typename X::Scalar, float>;

template <class Model>
InFloat<Model> in_float(Model model) {
    Matrix<float> embedding = model.embedding.template cast<float>();
    return {std::move(model), std::move(embedding)};
}

}  // namespace detail

}  // namespace lowdim
