// What each instruction set does in its own way, against plain loops.
#include <lowdim/detail/support/byte_product.hpp>
#include <lowdim/detail/support/gather.hpp>
#include <lowdim/detail/support/random.hpp>

#include "check.hpp"

using namespace lowdim;
using namespace lowdim::detail;

namespace {

template <class T>
void test_every_mask_has_its_bits() {
    constexpr int lanes = Vec<T>::size;
    unsigned right = 0;
    for (unsigned bits = 0; bits < 1u << lanes; ++bits) {
        T values[lanes];
        for (int l = 0; l < lanes; ++l) values[l] = T(bits >> l & 1);
        right += (T(0) < Vec<T>::load(values)).bits() == bits;
    }
    CHECK(right == 1u << lanes);
}

template <int Dims>
void test_gathers() {
    for (const Index stride : {point_stride<Dims>, 8}) {
        const Matrix<float> points = Random().matrix(50, stride).cast<float>();
        Id ids[Floats::size];
        for (int l = 0; l < Floats::size; ++l) ids[l] = 49 - 7 * l % 50;
        Floats gathered[Dims];
        gather_points(points.data(), ids, gathered, stride);
        for (int c = 0; c < Dims; ++c) {
            float lanes[Floats::size];
            gathered[c].store(lanes);
            for (int l = 0; l < Floats::size; ++l) CHECK(lanes[l] == points(ids[l], c));
        }
    }
}

void test_roots_are_exact() {
    Vector roots = Vector::LinSpaced(1024, 0, 1023);
    roots.head(3) << 0x1p-530, 0x1p511, infinity;
    Vector values = roots.cwiseAbs2();
    CHECK(square_roots(values) == roots);
    transform_in_place(values.data(), values.size(), [](Doubles x) { return sqrt(x); });
    CHECK(values == roots);
}

void test_inverse_roots() {
    Random random;
    for (int i = 0; i < 5000; ++i) {
        const double x = std::pow(10, 600 * random.uniform() - 300);
        CHECK(std::abs(inverse_sqrt(Doubles(x)).first() * std::sqrt(x) - 1) <= 2 * epsilon);
    }
}

void test_byte_products() {
    constexpr Index length = 3 * bytes_per_step;
    const Matrix<int> values = (largest_byte * 3 * Random().matrix(9, length))
                                   .cast<int>()
                                   .cwiseMax(-largest_byte)
                                   .cwiseMin(largest_byte);
    const Matrix<std::int8_t> bytes = values.cast<std::int8_t>();
    const std::int8_t* others[8];
    for (int r = 0; r < 8; ++r) others[r] = &bytes(r, 0);
    const Id offsets[] = {0, 2 * bytes_per_step};
    std::int32_t dots[4];
    byte_products<true>(others[0], others, offsets, dots);
    for (int r = 0; r < 4; ++r) {
        const Eigen::RowVectorXi terms = values.row(0).cwiseProduct(values.row(r));
        CHECK(dots[r] == terms.head(bytes_per_step).sum() + terms.tail(bytes_per_step).sum());
    }
}

}  // namespace

void test_vectors() {
    test_every_mask_has_its_bits<float>();
    test_every_mask_has_its_bits<double>();
    test_gathers<1>();
    test_gathers<2>();
    test_gathers<3>();
    test_gathers<4>();
    test_roots_are_exact();
    test_inverse_roots();
    test_byte_products();
}
