// t-SNE's conditional probabilities p_{j|i}, on each row's nearest neighbours.
#pragma once

#include "lowdim/detail/layout/perplexity.hpp"
#include "lowdim/detail/neighbors/sampled_neighbors.hpp"
#include "lowdim/detail/support/csr.hpp"

namespace lowdim::detail {

/// A Gaussian has next to no weight beyond this many neighbours.
inline Index gaussian_reach(double perplexity) { return Index(3 * perplexity) + 1; }

/// The Gaussian's reach, where it can be had. A sparse graph of one less will do, even if a row's
/// own entry is among them.
inline Index tsne_neighbor_count(const Search& search, double perplexity) {
    const Index enough = gaussian_reach(perplexity) - 1;
    const Index wanted = std::min(search.training().rows() - search.is_self(), enough + 1);
    const SparseView* const graph = search.sought().sparse();
    if (search.metric().kind != MetricKind::precomputed || !graph) return wanted;
    Index fewest = wanted;
    for (Index i = 0; i < graph->rows; ++i) {
        if (graph->entries(i) < enough) return std::min(wanted, enough);
        const bool has_itself =
            search.is_self() && std::ranges::binary_search(graph->columns(i), i);
        fewest = std::min(fewest, graph->entries(i) - has_itself);
    }
    return std::max<Index>(fewest, 1);
}

/// An approximate search samples the neighbours of a Gaussian that is more than this many times as
/// wide as a sample. Up to there, the sample and the nearest few would be half of them.
inline constexpr double widest_whole_ratio = 4;

/// A sample, and the nearest few that precede it, are each as long as this perplexity's list. Its
/// noise blurs the map unless a narrow Gaussian holds the points, so without one it is longer.
inline double sample_perplexity(double narrowest) {
    constexpr double usual = 30;
    constexpr double widest_narrow = widest_whole_ratio * usual;
    return narrowest <= widest_narrow ? usual : widest_narrow;
}

/// Finds each row's neighbours, and gives them their probabilities.
class Conditionals {
public:
    Conditionals(const NeighborIndex& index, std::vector<double> perplexities) : index_(index) {
        const Index n = index.rows().rows();
        const bool may_sample = index.search() == NeighborSearch::approximate;
        std::ranges::sort(perplexities);
        const double sampled = sample_perplexity(perplexities[0]);
        for (const double perplexity : perplexities) {
            const bool is_sampled = may_sample && perplexity > widest_whole_ratio * sampled;
            const Index whole = tsne_neighbor_count({index}, is_sampled ? sampled : perplexity);
            nearest_ = std::max(nearest_, whole);
            scales_.push_back({perplexity, whole});
            if (!is_sampled) continue;
            const Index classes = Index(std::ceil(perplexity / sampled));
            const Index count = ceil_div(gaussian_reach(perplexity), classes);
            samples_.push_back({classes, std::min(count, n / classes)});
        }
    }

    /// How many of a row's neighbours are not sampled.
    Index nearest() const { return nearest_; }
    /// The length of a row's list.
    Index width() const {
        Index sum = nearest_;
        for (const Sample& sample : samples_) sum += sample.count;
        return sum;
    }
    double mean_sigma() const { return sigmas_.mean(); }

    /// p_{j|i} / 2n, by rising columns. A column can stand again, with a zero.
    FixedCsr<float> shares(const Context& context) {
        const Index n = index_.rows().rows();
        for (Sample& sample : samples_)
            sample.found = sampled_neighbors(index_, sample.classes, sample.count, context);
        FixedCsr<float> lists(n, starts_of(n, [k = width()](Index) { return k; }));
        sigmas_.resize(n);
        const auto write = [&](Index row, const std::vector<Candidate>& found) {
            set_row(lists, Id(row), found);
        };
        find_all({index_}, nearest_, write, context);
        for (Sample& sample : samples_) sample.found = {};
        return lists;
    }

private:
    struct Sample {
        Index classes, count;
        Neighbors found = {};
    };

    /// Each sample goes on where the list before it ends, and its members stand for a class each.
    void set_row(FixedCsr<float>& lists, Id row, std::vector<Candidate> found) {
        std::vector<Scale> scales = scales_;
        std::vector<double> counts(samples_.empty() ? 0 : nearest_, 1.0);
        for (Index s = std::ssize(scales) - std::ssize(samples_); const Sample& sample : samples_) {
            for (Index c = 0; c < sample.count; ++c) {
                const Candidate next{sample.found.distances(row, c), sample.found.indices(row, c)};
                if (next.id != row && found.back() < next) found.push_back(next);
            }
            counts.resize(found.size(), double(sample.classes));
            scales[s++].reach = std::ssize(found);
        }
        std::vector<double> p(found.size());
        std::ranges::transform(found, p.begin(), &Candidate::distance);
        Eigen::ArrayXd scratch;
        sigmas_[row] =
            calibrate_scales(p, scales, scratch, counts.empty() ? nullptr : counts.data());
        write_by_column(lists, row, found, p);
    }

    void write_by_column(FixedCsr<float>& lists, Id row, const std::vector<Candidate>& found,
                         const std::vector<double>& p) const {
        // A column above its value's bits. Zeros on the diagonal fill a short list up.
        std::vector<std::uint64_t> entries(width(), std::uint64_t(row) << 32);
        for (std::size_t e = 0; e < found.size(); ++e) {
            const float share = float(p[e] / double(2 * lists.cols));
            entries[e] = std::uint64_t(found[e].id) << 32 | std::bit_cast<std::uint32_t>(share);
        }
        std::ranges::sort(entries);
        // Two searches can round one distance differently, and so both give its row.
        for (Index e = lists.starts[row], last = -1; const std::uint64_t entry : entries) {
            lists.indices[e] = Id(entry >> 32);
            const bool repeats = std::exchange(last, lists.indices[e]) == lists.indices[e];
            lists.values[e++] = repeats ? 0.0f : std::bit_cast<float>(std::uint32_t(entry));
        }
    }

    const NeighborIndex& index_;
    std::vector<Scale> scales_;    // by rising perplexity
    std::vector<Sample> samples_;  // one for each of the last scales
    Index nearest_ = 0;
    Vector sigmas_;
};

}  // namespace lowdim::detail
