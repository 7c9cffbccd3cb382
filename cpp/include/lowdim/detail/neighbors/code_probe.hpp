// Distances from one row to the vertices of a coded `RowSketch`.
#pragma once

#include "lowdim/detail/neighbors/row_sketch.hpp"

namespace lowdim::detail {

class CodeProbe {
public:
    /// An estimate that is less than this times the codes' squared errors would be off by more
    /// than about a percent, and so the rows themselves are measured.
    static constexpr double least_signal = 256;

    void aim_at(SketchedRows space, Id vertex) {
        begin(space, space.images, space.sketch.row(vertex));
        code_.assign(sketch_->code(vertex), sketch_->code(vertex) + sketch_->length());
        detach_head();
    }

    void aim_at(SketchedRows space, const RowImages& queries, Index row) {
        begin(space, queries, row);
        other_ = image();
        code_.resize(sketch_->length());
        sketch_->coder().encode(other_, code_.data());
        detach_head();
    }

    void estimate(std::span<const Id> vertices, double* out) {
        if (vertices.empty()) return;
        multiply_codes(vertices);
        const double squares = squares_;
        const double twice_step = 2 * step_;
        const double own_error = error_;
        const std::int8_t* const* const others = others_.data();
        const std::int32_t* const dots = dots_.data();
        blurred_.clear();
        for (Id i = 0; i < std::ssize(vertices); ++i) {
            const CodeHead head = CodeHead::of(others[i]);
            const double step = widened(head.step);
            const double coded = squares + step * (step * head.squares - twice_step * dots[i]);
            const double errors = own_error + square(step) * double(head.error);
            out[i] = coded;
            if (coded <= least_signal * errors) [[unlikely]]
                blurred_.push_back(i);
        }
        if (!blurred_.empty()) measure_blurred(vertices, out);
    }

    void measure(std::span<const Id> vertices, double* out) {
        rows_.resize(vertices.size());
        for (std::size_t i = 0; i < vertices.size(); ++i) rows_[i] = sketch_->row(vertices[i]);
        training_->measure(image(), rows_, out, other_);
    }

    double error() const { return std::sqrt(error_); }
    Index blurred_count() const { return blurred_count_; }

private:
    void begin(SketchedRows space, const RowImages& source, Index row) {
        sketch_ = &space.sketch;
        training_ = &space.images;
        source_ = &source;
        row_ = row;
        has_image_ = false;
        blurred_count_ = 0;
    }

    /// Most walks never need it until their end.
    const Eigen::ArrayXd& image() {
        if (!std::exchange(has_image_, true)) source_->read(row_, image_);
        return image_;
    }

    /// With its own head cleared, a product can run over the whole of another code.
    void detach_head() {
        const CodeHead head = CodeHead::of(code_.data());
        std::fill_n(code_.begin(), sizeof(head), 0);
        step_ = widened(head.step);
        squares_ = square(step_) * head.squares;
        error_ = square(step_) * double(head.error);
        offsets_.assign(1, 0);
        for (Id first = bytes_per_step; first < sketch_->length(); first += bytes_per_step) {
            std::int8_t any = 0;
            for (Index c = 0; c < bytes_per_step; ++c) any |= code_[first + c];
            if (any != 0) offsets_.push_back(first);
        }
    }

    /// Sets `others_` to the codes of the vertices, and `dots_` to their products with the row's.
    void multiply_codes(std::span<const Id> vertices) {
        const Index count = std::ssize(vertices);
        const Index length = sketch_->length();
        // The last group of four is filled up, and has another after it to fetch.
        const Index padded = round_up(count, 4);
        if (std::ssize(others_) < padded + 4) {
            others_.resize(2 * padded + 4);
            dots_.resize(2 * padded);
        }
        const std::int8_t** const others = others_.data();
        std::int32_t* const dots = dots_.data();
        const std::int8_t* const codes = sketch_->code(0);
        for (Index i = 0; i < count; ++i) {
            others[i] = codes + vertices[i] * length;
            prefetch(others[i]);
        }
        std::fill_n(others + count, padded + 4 - count, others[0]);
        const std::int8_t* const own = code_.data();
        const std::span<const Id> offsets = offsets_;
        if (offsets.size() == 1) {
            constexpr Id only[] = {0};
            for (Index i = 0; i < count; i += 4)
                byte_products<false>(own, others + i, only, dots + i);
        } else {
            for (Index i = 0; i < count; i += 4)
                byte_products<true>(own, others + i, offsets, dots + i);
        }
    }

    void measure_blurred(std::span<const Id> vertices, double* out) {
        blurred_count_ += std::ssize(blurred_);
        rows_.clear();
        for (const Id i : blurred_) rows_.push_back(sketch_->row(vertices[i]));
        measured_.resize(rows_.size());
        training_->measure(image(), rows_, measured_.data(), other_);
        for (std::size_t b = 0; b < blurred_.size(); ++b) out[blurred_[b]] = measured_[b];
    }

    const RowSketch* sketch_ = nullptr;
    const RowImages* training_ = nullptr;
    const RowImages* source_ = nullptr;
    Index row_ = 0;
    double squares_ = 0;

    std::vector<std::int8_t> code_;
    std::vector<Id> offsets_;  // of its steps that are not all zero
    double step_ = 0;
    double error_ = 0;
    Eigen::ArrayXd image_, other_;
    bool has_image_ = false;
    std::vector<const std::int8_t*> others_;
    std::vector<std::int32_t> dots_;
    std::vector<Id> blurred_, rows_;
    std::vector<double> measured_;
    Index blurred_count_ = 0;
};

}  // namespace lowdim::detail
