#include "support/checks.h"
#include "support/matrices.h"

#include <fela/lac/read_write_vector.h>

#include <set>

namespace fela::test
{
namespace
{
using HostVector = LinearAlgebra::ReadWriteVector<double>;

TEST(IndexSet, AgreesWithAnOrderedSet)
{
  IndexSet set(200);
  std::set<IndexSet::size_type> expected;
  const std::vector<Index> starts = random_permutation(190);
  for (int i = 0; i < 60; ++i)
  {
    set.add_range(starts[i], starts[i] + i % 7);
    for (int k = 0; k < i % 7; ++k)
      expected.insert(starts[i] + k);
    ASSERT_EQ(set.get_index_vector(), std::vector(expected.begin(), expected.end()));
  }
  EXPECT_EQ(set.n_elements(), expected.size());
  std::size_t below = 0;
  for (std::size_t index = 0; index < set.size(); ++index)
    if (expected.contains(index))
    {
      EXPECT_EQ(set.index_within_set(index), below);
      EXPECT_EQ(set.nth_index_in_set(below++), index);
    }
    else
      EXPECT_FALSE(set.is_element(index));
}

TEST(IndexSet, JoinsNeighboursAndHoldsIndicesBeyond32Bits)
{
  constexpr std::uint64_t far = std::uint64_t{1} << 40;
  IndexSet set(2 * far);
  set.add_range(far, far + 5);
  set.add_index(far + 6);
  EXPECT_FALSE(set.is_contiguous());
  set.add_index(far + 5);
  EXPECT_TRUE(set.is_contiguous());
  EXPECT_EQ(set.nth_index_in_set(6), far + 6);
  EXPECT_THROW(set.add_index(2 * far), InvalidInput);
  EXPECT_THROW(set.nth_index_in_set(7), InvalidInput);
}

TEST(ReadWriteVector, GoesToTheDeviceAndBack)
{
  LinearAlgebra::ReadWriteVector<float> host(3), back(3);
  host[0] = 1;
  host(2) = 3;
  DeviceVector<float> device(3);
  device.import(host, VectorOperation::insert);
  device.import_elements(host, VectorOperation::add);
  back.import(device, VectorOperation::insert);
  EXPECT_THAT(Values(back.begin(), back.end()), testing::ElementsAre(2, 0, 6));
}

TEST(ReadWriteVector, TouchesOnlyTheEntriesThatItStores)
{
  IndexSet odd(4);
  odd.add_index(1);
  odd.add_index(3);
  HostVector host(odd);
  host = 5;
  auto device = to_device({1, 2, 3, 8});

  const auto imported = [&](VectorOperation::values operation) {
    HostVector copy = host;
    copy.import(device, operation);
    return Values{copy.local_element(0), copy[3]};
  };
  EXPECT_EQ(imported(VectorOperation::insert), Values({2, 8}));
  EXPECT_EQ(imported(VectorOperation::add), Values({7, 13}));
  EXPECT_EQ(imported(VectorOperation::min), Values({2, 5}));
  EXPECT_EQ(imported(VectorOperation::max), Values({5, 8}));

  device.import(host, VectorOperation::add);
  EXPECT_EQ(to_host(device), Values({1, 7, 3, 13}));
  device.import(host, VectorOperation::insert);
  EXPECT_EQ(to_host(device), Values({1, 5, 3, 5}));
  FELA_EXPECT_REFUSAL(host[2] = 0, "entry 2 is not stored");
}

TEST(ReadWriteVector, RefusesOtherSizesAndOperations)
{
  HostVector host(3);
  DeviceVector<double> shorter(2), matching(3);
  FELA_EXPECT_REFUSAL(shorter.import(host, VectorOperation::insert), "size 3 into one of size 2");
  FELA_EXPECT_REFUSAL(host.import(shorter, VectorOperation::insert), "size 2 into one of size 3");
  FELA_EXPECT_REFUSAL(matching.import(host, VectorOperation::min), "insert or add");
  FELA_EXPECT_REFUSAL(host.import(matching, VectorOperation::unknown), "insert, add, min or max");
}
} // namespace
} // namespace fela::test
