// The fields that the models of kernel PCA, classical MDS and Isomap share.
#pragma once

#include "lowdim/spectrum.hpp"
#include "record.hpp"

namespace lowdim::python {

template <class Self>
std::vector<Field> with_spectral_fields(std::vector<Field> own) {
    own.insert(own.begin(),
               {LOWDIM_FIELD(eigenvalues), LOWDIM_FIELD(eigenvectors), LOWDIM_FIELD(kernel_means),
                LOWDIM_FIELD(offsets), LOWDIM_FIELD(embedding), LOWDIM_FIELD(landmarks)});
    return own;
}

}  // namespace lowdim::python
