// Without vectorisation a mask has one lane, and Eigen's releases differ in what they put there.
#define EIGEN_DONT_VECTORIZE
#include <lowdim/detail/support/rough_power.hpp>

#include "check.hpp"

template <class T>
void test_masks() {
    using Lane = lowdim::detail::Vec<T>;
    static_assert(Lane::size == 1);
    const Lane yes = Lane(1) < Lane(2);
    const Lane no = Lane(2) <= Lane(1);
    const Lane value = T(-0.3);
    CHECK((yes & value).first() == T(-0.3) && (value & yes).first() == T(-0.3));
    CHECK((no & value).first() == 0 && ((no | yes) & value).first() == T(-0.3));
    CHECK(select(yes, value, Lane(5)).first() == T(-0.3) &&
          select(no, value, Lane(5)).first() == 5);
    CHECK(yes.bits() == 1 && no.bits() == 0);
}

int main() {
    test_masks<float>();
    test_masks<double>();
    CHECK(rough_power(lowdim::detail::Floats(4), 0.5f).first() == 2);
    return failures > 0;
}
