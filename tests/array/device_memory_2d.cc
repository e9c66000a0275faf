#include "support/throws.h"

#include <fela/array/device_memory_2d.h>
#include <fela/array/reduce.h>

#include <numeric>

namespace fela::test
{
using testing::ElementsAre;

TEST(DeviceMemory2D, PadsRowsToWholeElements)
{
  const DeviceMemory2D<double> grid(3, 17);
  EXPECT_EQ(grid.width(), 136);
  EXPECT_EQ(grid.pitch(), 256);
  EXPECT_EQ(grid.height(), 3);
  EXPECT_THAT(grid.dims(), ElementsAre(3, 17));
  EXPECT_EQ(&grid.view()(2, 1), grid.data() + 65);
  EXPECT_EQ((DeviceMemory2D<std::array<double, 3>>(2, 1).pitch()), 384);
  EXPECT_TRUE(DeviceMemory2D<int>(0, 5).to_host().empty());
  EXPECT_TRUE(DeviceMemory2D<int>(5, 0).empty());
}

TEST(DeviceMemory2D, IsEmptyAfterAMoveAndGivesItsMemoryBack)
{
  const auto in_use = [] { return default_executor().memory_pool().statistics().bytes_in_use; };
  const std::size_t before = in_use();
  DeviceMemory2D<int> first(4, 5);
  const int *data = first.data();
  DeviceMemory2D<int> second = std::move(first);
  EXPECT_EQ(second.data(), data);
  EXPECT_EQ(first.data(), nullptr); // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(first.pitch() + first.width() + first.height(), 0);
  second = {};
  EXPECT_EQ(in_use(), before);
}

TEST(DeviceMemory2D, CopiesRectanglesAndIsReducedWithoutItsPadding)
{
  DeviceMemory2D<int> grid(3, 4);
  grid.copy_from_host(std::vector(12, 1));
  grid.copy_from_host(std::vector{5, 6, 7, 8}, {1, 2, 2, 2});
  EXPECT_THAT(grid.to_host(), ElementsAre(1, 1, 1, 1, 1, 1, 5, 6, 1, 1, 7, 8));
  std::vector<int> column(3);
  grid.copy_to_host(column, {0, 2, 3, 1});
  EXPECT_THAT(column, ElementsAre(1, 5, 7));
  EXPECT_EQ(reduce_all<Reduction::sum>(grid.executor(), grid.view()), 34);
}

TEST(DeviceMemory2D, CopiesMoreThanOneSlab)
{
  DeviceMemory2D<int> grid(4101, 4099);
  std::vector<int> values(4101 * 4099);
  std::iota(values.begin(), values.end(), 0);
  grid.copy_from_host(values);
  EXPECT_EQ(Utilities::CUDA::read_value(&grid.view()(4100, 4098)), values.back());
  EXPECT_TRUE(grid.to_host() == values);
}

TEST(DeviceMemory2D, RefusesWrongShapesAndOverflow)
{
  DeviceMemory2D<int> grid(3, 4);
  std::vector<int> host(4);
  constexpr std::size_t huge = ~std::size_t{0};
  EXPECT_THAT([&] { grid.copy_from_host(host); }, throws("3 x 4 elements on the device and 4 on the host"));
  for (const Rectangle &part : {Rectangle{2, 0, 2, 2}, {0, 3, 2, 2}, {huge, 0, 2, 2}, {1, 0, huge, 2}})
    EXPECT_THAT([&] { grid.copy_to_host(host, part); }, throws("do not lie within an array of 3 x 4"));
  for (const auto &shape : {std::array{huge, huge}, {1, huge / 4}, {huge / 64, 1}})
    EXPECT_THAT([&] { DeviceMemory2D<int>(shape[0], shape[1]); }, throws("overflows"));
}
} // namespace fela::test
