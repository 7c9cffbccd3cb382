// PCA of blocks of rows that live in other processes.
#pragma once

#include "lowdim/detail/axes/tall_matrix.hpp"
#include "lowdim/pca.hpp"

namespace lowdim::detail {

/// The passes that PCA makes over one block of rows, about the `mean` of all the blocks.
class BlockPasses {
public:
    BlockPasses(Data x, Vector mean);

    /// S B. These add up over the blocks.
    Rows scatter_times(const Rows& b, const Context& context) const;
    /// R with R^T R = B^T S B. These stack.
    Rows factor_times(const Rows& b, const Context& context) const;
    /// The scatter outside the orthonormal columns of B, which adds up too.
    double scatter_outside(const Rows& b, const Context& context) const;

private:
    TallMatrix centred(Index length, const Context& context) const;

    Data x_;
    Vector mean_;
};

/// The results of `BlockPasses`, joined over all the blocks, and their summary in the factor form.
struct JoinedPasses {
    std::function<Rows(const Rows&, const Context&)> scatter_times, factor_times;
    std::function<double(const Rows&, const Context&)> scatter_outside;
    std::function<Summary()> factor_summary;
};

/// The form of the summary that `pca_of_blocks` starts from.
SummaryForm first_summary_form(Index cols, PcaSolver solver);

/// The PCA from that summary, and from whatever further passes over the blocks it needs.
PcaModel pca_of_blocks(const Summary& first, const JoinedPasses& joined, const PcaOptions& options,
                       const Context& context);

}  // namespace lowdim::detail
