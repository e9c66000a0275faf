#include "support/throws.h"

#include <fela/array/mirrored_array.h>
#include <fela/array/reduce.h>
#include <fela/base/parallel.h>

namespace fela::test
{
namespace
{
using testing::ElementsAre;
using testing::FieldsAre;
using Table = MirroredArray<unsigned, 2>;
using Rows = std::vector<std::vector<unsigned>>;

struct Mix
{
  View<unsigned, 2> next;
  View<const unsigned, 2> last;

  FELA_HOST_DEVICE void operator()(std::size_t n) const
  {
    const std::size_t i = n / last.extent(1), j = n % last.extent(1);
    next(i, j) = 3 * last(i, j) + last((i + 1) % last.extent(0), j) + 1;
  }
};

/// Runs a hundred turns of "change one value on the host, mix, swap" beside a plain loop.
void expect_no_lost_update(const std::function<void(Table &next, Table &last, std::size_t row)> &turn)
{
  for (const auto &[n_rows, n_columns] : {std::pair{2000, 20}, {1, 1}, {7, 9}})
  {
    Rows expected(n_rows, std::vector<unsigned>(n_columns, 1));
    Table last(expected), next(n_rows, n_columns);
    for (int step = 0; step < 100; ++step)
    {
      turn(next, last, step % n_rows);
      swap(last, next);

      expected[step % n_rows][0] += 5;
      const Rows old = expected;
      for (int i = 0; i < n_rows; ++i)
        for (int j = 0; j < n_columns; ++j)
          expected[i][j] = 3 * old[i][j] + old[(i + 1) % n_rows][j] + 1;
    }
    EXPECT_TRUE(last.to_rows() == expected) << n_rows << " x " << n_columns;
  }
}
} // namespace

TEST(MirroredArray, PutRunGetSwapLosesNoUpdate)
{
  expect_no_lost_update([](Table &next, Table &last, std::size_t row) {
    last.host_view()(row, 0) += 5;
    last.put();
    last.host_view()(row, 0) = 0; // too late to reach the device
    parallel_for(last.executor(), last.size(), Mix{next.device_view(), last.device_view()});
    next.get();
  });
}

TEST(MirroredArray, ScopedAccessLosesNoUpdate)
{
  expect_no_lost_update([](Table &next, Table &last, std::size_t row) {
    last.write_on_host()(row, 0) += 5;
    parallel_for(last.executor(), last.size(), Mix{next.write_on_device(), last.read_on_device()});
  });
}

TEST(MirroredArray, CopiesExactlyWhenTheOtherSideIsNewer)
{
  MirroredArray<int> array(3);
  const auto sum = [&] { return reduce_all<Reduction::sum>(array.executor(), array.read_on_device()); };
  EXPECT_EQ(sum(), 0);
  array.write_on_host()(0) = 4;
  array.write_on_host()(1) = 5;
  EXPECT_THAT(array.copies(), FieldsAre(0, 0));
  EXPECT_EQ(sum() + sum(), 18);
  EXPECT_THAT(array.to_vector(), ElementsAre(4, 5, 0));
  EXPECT_THAT(array.copies(), FieldsAre(1, 0));

  array.executor().fill_bytes(array.write_on_device().data(), 0, sizeof(int));
  EXPECT_EQ(array.read_on_host()(0) + array.read_on_host()(1), 5);
  EXPECT_THAT(array.copies(), FieldsAre(1, 1));
  array.put();
  array.put();
  array.get();
  EXPECT_THAT(array.copies(), FieldsAre(3, 2));
}

TEST(MirroredArray, ConflictingAccessIsAnErrorThatChangesNothing)
{
  MirroredArray<int> array(std::vector{1, 2});
  {
    const auto on_host = array.read_on_host();
    const auto on_device = array.read_on_device();
    EXPECT_THAT([&] { return array.write_on_device().size(); },
                throws("on the device while it is open for reading"));
    EXPECT_THAT([&] { array.get(); }, throws("cannot get"));
  }
  {
    const auto values = array.write_on_host();
    EXPECT_THAT([&] { return array.read_on_device().size(); }, throws("open for writing"));
    EXPECT_THAT([&] { array.put(); }, throws("cannot put"));
    values(1) = 7;
  }
  EXPECT_EQ(reduce_all<Reduction::sum>(array.executor(), array.read_on_device()), 8);
}

TEST(MirroredArray, AnAccessFollowsAMoveWhichLeavesAnEmptyArray)
{
  MirroredArray<int> first(2), second;
  {
    const auto values = first.write_on_host();
    second = std::move(first);
    values(0) = 3;
  }
  EXPECT_THAT(second.to_vector(), ElementsAre(3, 0));
  first.put(); // NOLINT(bugprone-use-after-move)
  EXPECT_TRUE(first.to_vector().empty());
}

TEST(MirroredArray, IsPinnedOnAGpu)
{
  const bool on_gpu = default_executor().is_cuda();
  const std::size_t before = pinned_memory_pool().statistics().bytes_in_use;
  const MirroredArray<char> array(4096);
  EXPECT_EQ(pinned_memory_pool().statistics().bytes_in_use - before, on_gpu ? 4096 : 0);
}

TEST(MirroredArray, RefusesRaggedRowsAndOverflow)
{
  EXPECT_THAT([] { Table(Rows{{1, 2}, {3}}); }, throws("row 1 has 1 elements, but row 0 has 2"));
  EXPECT_THAT([] { Table(std::size_t{1} << 32, std::size_t{1} << 32); }, throws("overflows"));
  EXPECT_EQ(Table(Rows(3)).to_rows(), Rows(3));
}
} // namespace fela::test
