#include "support/matrices.h"

#include <fela/lac/kernels.h>

#include <gtest/gtest.h>

// Vector's tests cover the kernels that it calls; these are the others.

namespace fela::test
{
namespace
{
namespace kernel = LinearAlgebra::CUDAWrappers::kernel;

TEST(Kernels, CombineEntries)
{
  auto u = to_device({1, 5, 3});
  const auto v = to_device({4, 2, 6});
  kernel::vector_bin_op<double, kernel::Binop_Max>(u.data(), v.data(), 3);
  EXPECT_EQ(to_host(u), Values({4, 5, 6}));
  kernel::vector_bin_op<double, kernel::Binop_Subtraction>(u.data(), v.data(), 2);
  EXPECT_EQ(to_host(u), Values({0, 3, 6}));

  const Buffer<unsigned> mask(std::vector<unsigned>{2, 0});
  kernel::masked_vector_bin_op<double, kernel::Binop_Min>(mask.data(), u.data(), v.data(), 2);
  EXPECT_EQ(to_host(u), Values({0, 3, 4}));
  kernel::masked_vector_bin_op<double, kernel::Binop_Addition>(mask.data(), u.data(), v.data(), 2);
  EXPECT_EQ(to_host(u), Values({2, 3, 8}));
}

TEST(Kernels, OverwriteTheirResultsOnTheDevice)
{
  auto u = to_device<float>({1, -5, 3}), results = to_device<float>(Values(6, 99));
  const auto v = to_device<float>({4, 2, 6});
  float *result = results.data();
  kernel::reduction<float, kernel::ElemSum<float>>(result, u.data(), 3);
  kernel::reduction<float, kernel::L1Norm<float>>(result + 1, u.data(), 3);
  kernel::reduction<float, kernel::LInfty<float>>(result + 2, u.data(), 3);
  kernel::double_vector_reduction<float, kernel::DotProduct<float>>(result + 3, u.data(), v.data(), 3);
  kernel::add_and_dot(result + 4, u.data(), v.data(), u.data(), 1.0F, 3);
  kernel::reduction<float, kernel::LInfty<float>>(result + 5, u.data(), 0);
  EXPECT_EQ(to_host(results), Values({-1, 9, 5, 12, 115, 0}));
}
} // namespace
} // namespace fela::test
