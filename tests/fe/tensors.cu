#include <fela/base/buffer.h>
#include <fela/base/parallel.h>
#include <fela/fe/tensor.h>

#include <gmock/gmock.h>

namespace fela::test
{
namespace
{
template <typename Number>
struct ComputeWithTensors
{
  Number *results;

  FELA_HOST_DEVICE void operator()(std::size_t) const
  {
    const Tensor<1, 3, Number> p{1, 2, 3}, q{-2, 0, 5};
    const Tensor<2, 3, Number> A{{{2, 0, 1}, {1, 3, 0}, {0, 1, 4}}};
    results[0] = norm_square(p - q);
    results[1] = (Number{2} * p + q) * q;
    results[2] = cross_product_3d(p, q)[1];
    results[3] = (A * p)[2];
    results[4] = (transpose(A) * p)[2];
    results[5] = trace(A);
    results[6] = cofactor(A)[0] * A[0];
    results[7] = norm_square(Tensor<2, 2, Number>{});
  }
};

template <typename Number>
std::vector<Number> results_in()
{
  Buffer<Number> results(8);
  parallel_for(default_executor(), 1, ComputeWithTensors<Number>{results.data()});
  return results.to_host();
}

TEST(Tensors, ComputeInKernelsInEitherPrecision)
{
  const auto expected = testing::ElementsAre(17, 55, -11, 14, 13, 9, 25, 0);
  EXPECT_THAT(results_in<float>(), expected);
  EXPECT_THAT(results_in<double>(), expected);
}
} // namespace
} // namespace fela::test
