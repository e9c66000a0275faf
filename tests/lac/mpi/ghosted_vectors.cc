#include "support/checks.h"

#include <fela/lac/distributed/vector.h>

#include <mpi.h>

namespace fela::test
{
namespace
{
using testing::ElementsAre;
using Vector = DistributedVector<double>;
using Values = std::vector<double>;

/// Each rank owns two entries, and all but the first keep the first one's as ghosts.
class GhostedVector : public testing::Test
{
protected:
  std::shared_ptr<const Partitioner> with_ghosts(std::vector<Partitioner::size_type> ghosts) const
  {
    return std::make_shared<const Partitioner>(2, std::move(ghosts), world);
  }

  /// Sets the entries 0 and 1 as this rank sees them, and zeroes the others.
  void set_shared(Vector &u, double first, double second) const
  {
    Values local(u.local().size());
    local[u.get_partitioner()->global_to_local(0)] = first;
    local[u.get_partitioner()->global_to_local(1)] = second;
    u.zero_out_ghost_values();
    u.local() = DeviceVector<double>(local);
  }

  static Values shared(const Vector &u)
  {
    const Values local = u.local().to_host();
    return {local.end() - 2, local.end()};
  }

  const Communicator world = Communicator::world();
  const int rank = world.rank(), size = world.size();
  Vector v{with_ghosts({0, 1})};
};

TEST_F(GhostedVector, CompressesByEachOperationInTwoHalves)
{
  const auto compressed = [&](VectorOperation::values operation) {
    set_shared(v, rank + 1, -rank - 1);
    v.compress_start(operation);
    v.compress_finish(operation);
    EXPECT_TRUE(rank == 0 || shared(v) == Values(2));
    v.update_ghost_values_start();
    v.update_ghost_values_finish();
    return shared(v);
  };
  EXPECT_THAT(compressed(VectorOperation::add), ElementsAre(size * (size + 1) / 2, -size * (size + 1) / 2));
  EXPECT_THAT(compressed(VectorOperation::min), ElementsAre(1, -size));
  EXPECT_THAT(compressed(VectorOperation::max), ElementsAre(size, -1));
  EXPECT_THAT(compressed(VectorOperation::insert), ElementsAre(1, -1));
  EXPECT_EQ(v.norm_sqr(), 2);
}

TEST_F(GhostedVector, IsAssignedToAndFromOneWithoutGhosts)
{
  Vector plain(with_ghosts({}));
  plain = 3;
  v.update_ghost_values();
  v = plain;
  EXPECT_THAT(shared(v), ElementsAre(3, 3));
  v *= 2;
  plain = v;
  EXPECT_THAT(plain.local().to_host(), ElementsAre(6, 6));
  v = 0;
  EXPECT_FALSE(v.has_ghost_elements());
  EXPECT_TRUE(v.local().all_zero());
}

TEST_F(GhostedVector, SwapsItsLayoutAndTheStateOfItsGhosts)
{
  v = 5;
  v.update_ghost_values();
  Vector other(std::make_shared<const Partitioner>(rank, std::vector<Partitioner::size_type>(), world));
  swap(v, other);
  EXPECT_EQ(v.size(), size * (size - 1) / 2);
  EXPECT_FALSE(v.has_ghost_elements());
  other.add(1);
  EXPECT_THAT(shared(other), ElementsAre(6, 6));
}

TEST_F(GhostedVector, ExchangesSomeGhostsThroughASecondPartitioner)
{
  const auto second_only = with_ghosts({1});
  double *owned = v.data(), *last_ghost = v.data() + (rank == 0 ? 2 : 3);
  set_shared(v, 10 + rank, 20);
  second_only->compress_start(VectorOperation::add, owned, last_ghost).finish();
  second_only->update_ghosts_start(owned, last_ghost).finish();
  EXPECT_THAT(shared(v), ElementsAre(10 + rank, 20 * size));
}

TEST_F(GhostedVector, IsReusedAfterItsCommunicatorWasFreed)
{
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  Vector old(v.locally_owned_elements(), v.get_partitioner()->ghost_indices(), copy);
  old.update_ghost_values();
  MPI_Comm_free(&copy);
  old.reinit(v);
  old.add(1);
  EXPECT_EQ(old.l1_norm(), 2 * size);
}
} // namespace
} // namespace fela::test
