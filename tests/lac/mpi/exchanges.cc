#include "lac/graph_bisection.h"
#include "support/checks.h"
#include "support/mpi/shares.h"

#include <fela/lac/graph_partition.h>
#include <fela/lac/read_write_vector.h>

#include <mpi.h>

#include <algorithm>

namespace fela::test
{
namespace
{
using Vector = DistributedVector<double>;
using GlobalIndex = types::global_dof_index;

struct Ranks : testing::Test
{
  /// Rank r keeps a ghost of every index that r + 2 divides.
  static bool is_read_by(int reader, std::size_t index) { return index % (reader + 2) == 0; }

  std::shared_ptr<const Partitioner> with_scattered_ghosts(std::size_t n) const
  {
    std::vector<GlobalIndex> ghosts;
    for (std::size_t i = n; i-- > 0;)
      if (is_read_by(rank, i))
        ghosts.push_back(i);
    return std::make_shared<Partitioner>(Share(n).size(), ghosts, world);
  }

  const Communicator world = MPI_COMM_WORLD;
  const int rank = world.rank(), size = world.size(), last = size - 1;
};

TEST_F(Ranks, ReduceGatherAndBroadcast)
{
  EXPECT_EQ(world.sum(rank + 1), size * (size + 1) / 2);
  EXPECT_EQ(world.min(5.0 - rank), 5 - last);
  EXPECT_EQ(world.max(rank), last);
  EXPECT_TRUE(world.any(rank == last));
  EXPECT_EQ(world.all(rank == last), size == 1);
  EXPECT_EQ(world.prefix_sums(rank)[rank], rank * (rank - 1) / 2);
  EXPECT_EQ(world.broadcast(concatenate("from ", rank), last), concatenate("from ", last));
  const double inexact = world.sum(rank % 2 == 0 ? 0.1 * (rank + 1) : 1e15 / 3);
  EXPECT_THAT(world.all_gather(inexact), testing::Each(inexact));
}

TEST_F(Ranks, ExchangeListsWithAnyRank)
{
  std::map<int, std::vector<int>> outgoing, expected;
  for (int other = 0; other < size; ++other)
  {
    outgoing[other].assign((rank + 2 * other) % 3 * 20'000, rank);
    if (const int n = (other + 2 * rank) % 3 * 20'000; n > 0)
      expected[other].assign(n, other);
  }
  EXPECT_TRUE(world.exchange(outgoing) == expected);

  if (rank == last)
    outgoing[size] = {1};
  FELA_EXPECT_REFUSAL(world.exchange(outgoing), concatenate("there is no rank ", size));
  outgoing.erase(size);
  EXPECT_TRUE(world.exchange(outgoing) == expected);
}

TEST_F(Ranks, FailTogetherWithTheFirstError)
{
  EXPECT_THAT(
      [&] {
        world.fail_together([&] {
          if (rank >= size / 2)
            throw OutOfMemory(concatenate("none left on ", rank));
        });
      },
      throws<OutOfMemory>(concatenate("none left on ", size / 2)));
}

TEST_F(Ranks, FailTogetherWhateverIsThrown)
{
  if (size == 1)
    GTEST_SKIP() << "one process passes its exception on as it is";
  const auto throwing = [&](auto exception) {
    return [this, exception] {
      world.fail_together([&] {
        if (rank == last)
          throw exception;
      });
    };
  };
  EXPECT_THAT(throwing(std::bad_alloc()), throws<OutOfMemory>("bad_alloc"));
  EXPECT_THAT(throwing(-1), throws<Error>(concatenate("rank ", last, " threw")));
}

TEST_F(Ranks, RefuseAnIntercommunicator)
{
  if (size == 1)
    GTEST_SKIP() << "needs two groups";
  MPI_Comm half = MPI_COMM_NULL, both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &both);
  FELA_EXPECT_REFUSAL(Communicator{both}, "not an intracommunicator");
  MPI_Comm_free(&both);
  MPI_Comm_free(&half);
}

TEST_F(Ranks, KeepToTheCallersCommunicatorAndAwayFromItsMessages)
{
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  int stray = 0, has_arrived = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&stray, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);

  const Communicator part = half;
  const int n_members = (size + 1 - rank % 2) / 2;
  EXPECT_EQ(part.sum(1), n_members);
  EXPECT_EQ(MPI_Comm(part), half);
  EXPECT_TRUE(part == Communicator(half));
  EXPECT_EQ(part == world, size == 1);

  MPI_Test(&request, &has_arrived, MPI_STATUS_IGNORE);
  EXPECT_EQ(has_arrived, 0);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&half);
  EXPECT_EQ(part.sum(1), n_members);
  EXPECT_EQ(MPI_Comm(part), MPI_COMM_NULL);
}

TEST_F(Ranks, PartitionerRefusesBadSetsOnAllRanks)
{
  IndexSet owned(2 * size), scattered(3 * size);
  owned.add_range(2 * rank, 2 * rank + 2);
  EXPECT_EQ(Partitioner(owned, complete_index_set(2 * size), world).n_ghost_indices(), 2 * last);
  scattered.add_index(3 * rank);
  scattered.add_index(3 * rank + (rank == 0 ? 2 : 1));
  FELA_EXPECT_REFUSAL(Partitioner(scattered, world), "rank 0 owns are not one range");
  FELA_EXPECT_REFUSAL(Partitioner(2, {rank == last ? 1000u : 0u}, world), "ghost index 1000");
}

TEST_F(Ranks, GlobalIndicesHave64Bits)
{
  constexpr GlobalIndex each = 2'000'000'000;
  const Partitioner partitioner(each, {size * each - 1}, world);
  EXPECT_EQ(partitioner.size(), size * each);
  EXPECT_EQ(partitioner.owner(size * each - 1), last);
  EXPECT_EQ(partitioner.global_to_local(size * each - 1), rank == last ? each - 1 : each);
  EXPECT_EQ(partitioner.local_to_global(7), rank * each + 7);
}

TEST_F(Ranks, GhostsOfAnyTypeAndWidthFollowTheirOwners)
{
  const auto partitioner = with_scattered_ghosts(1000);
  const auto check = [&]<typename T>(T, std::size_t width) {
    std::vector<T> expected(partitioner->n_local_indices() * width);
    for (std::size_t i = 0; i < expected.size(); ++i)
      expected[i] = static_cast<T>(partitioner->local_to_global(i / width) * width + i % width);
    std::vector<T> given = expected;
    std::fill(given.begin() + partitioner->locally_owned_size() * width, given.end(), T{});
    Buffer<T> values(given);
    partitioner->update_ghosts(values.data(), width);
    EXPECT_EQ(values.to_host(), expected);
  };
  check(double{}, 1);
  check(Index{}, 3);
  check(std::uint16_t{}, 2);
}

TEST_F(Ranks, TransfersMovePartsOfArrays)
{
  // Each rank sends its entry r to rank r, and lists what it gets backwards.
  std::vector<int> given, expected;
  std::vector<Partitioner::Neighbour> sent, received;
  for (int other = 0; other < size; ++other)
  {
    given.push_back(10 * rank + other);
    expected.push_back(10 * (last - other) + rank);
    sent.push_back({other, static_cast<std::size_t>(other), 1});
    received.push_back({other, static_cast<std::size_t>(last - other), 1});
  }
  Buffer<int> source(given), destination(size);
  Utilities::MPI::start_transfer(world, source.executor(), sent, source.data(), received, destination.data(),
                                 sizeof(int))
      .finish();
  EXPECT_EQ(destination.to_host(), expected);
}

TEST_F(Ranks, CompressCombinesInTheOrderOfTheRanks)
{
  const auto partitioner = with_scattered_ghosts(300);
  const auto value = [](int giver, std::size_t i) { return 1.0 / (1.0 + giver * 7.0 + i % 11) - 0.05; };
  const auto check = [&](VectorOperation::values operation, const auto &op) {
    Values given, expected(partitioner->n_local_indices() * 2);
    for (std::size_t k = 0; k < expected.size(); ++k)
    {
      const GlobalIndex i = partitioner->local_to_global(k / 2);
      given.push_back(value(rank, i + k % 2));
      if (!partitioner->in_local_range(i))
        continue;
      expected[k] = given[k];
      for (int giver = 0; giver < size; ++giver)
        if (giver != rank && is_read_by(giver, i))
          expected[k] = op(expected[k], value(giver, i + k % 2));
    }
    Buffer<double> values(given);
    partitioner->compress(operation, values.data(), 2);
    EXPECT_EQ(values.to_host(), expected);
  };
  check(VectorOperation::add, Sum<double>{});
  check(VectorOperation::min, Min<double>{});
  check(VectorOperation::max, Max<double>{});
}

TEST_F(Ranks, ExchangesWaitForQueuedWorkAndMayOverlapEachOther)
{
  const auto partitioner = with_scattered_ghosts(200'000);
  Vector u(partitioner), v(partitioner);
  for (int i = 0; i < 10; ++i)
    u.add(1);
  v = 3;
  u.update_ghost_values_start();
  v.update_ghost_values_start();
  v.update_ghost_values_finish();
  u.update_ghost_values_finish();
  EXPECT_EQ(distance(u.local(), Values(partitioner->n_local_indices(), 10)), 0);
  EXPECT_EQ(distance(v.local(), Values(partitioner->n_local_indices(), 3)), 0);
}

TEST_F(Ranks, VectorAlgebraAgreesWithOneProcess)
{
  const Values first = random_values(501, 1), second = random_values(501, 2);
  Vector u = distributed(first, with_scattered_ghosts(501));
  const Vector v = distributed(second, std::make_shared<Partitioner>(u.locally_owned_elements(), world));
  DeviceVector<double> serial_u = to_device(first);
  const auto compute = [](auto &a, const auto &b) {
    a.sadd(2, -3, b);
    a.add(0.5, b, 0.25, a);
    a.scale(b);
    a -= b;
    a /= 3;
    return Values{a.add_and_dot(2, b, a), a * b, a.l1_norm(), a.l2_norm(), a.linfty_norm(), a.mean_value()};
  };
  u.update_ghost_values();
  EXPECT_LT(distance(compute(u, v), compute(serial_u, to_device(second))), 1e-11);
  const Values result = to_host(serial_u), local = to_host(u.local());
  for (std::size_t i = 0; i < local.size(); ++i)
    EXPECT_NEAR(local[i], result[u.get_partitioner()->local_to_global(i)], 1e-15);
  EXPECT_NEAR(u.lp_norm(2), u.l2_norm(), 1e-12);
  FELA_EXPECT_REFUSAL(u.compress(VectorOperation::add), "zero_out_ghost_values");
  FELA_EXPECT_REFUSAL(u += Vector(7), "7 entries where 501");

  DistributedVector<float> narrow;
  narrow = v;
  EXPECT_EQ(gathered(narrow), second);
  EXPECT_EQ(Vector(IndexSet(), world).l2_norm(), 0);
}

TEST_F(Ranks, HostVectorsReachAnyRanksEntries)
{
  Vector v(with_scattered_ghosts(20));
  IndexSet ends(20);
  ends.add_index(0);
  ends.add_index(19);
  LinearAlgebra::ReadWriteVector<double> host(ends);
  host(0) = 1;
  host(19) = 2;
  v.import_elements(host, VectorOperation::add);
  host.import_elements(v, VectorOperation::add);
  EXPECT_EQ(host(0), size + 1);
  EXPECT_EQ(host(19), 2 * size + 2);
  EXPECT_EQ(v.l1_norm(), 3 * size);
}

TEST_F(Ranks, StaticVectorsOutliveMpi)
{
  static Vector survivor(with_scattered_ghosts(10));
  survivor = 2;
  EXPECT_EQ(survivor.l1_norm(), 20);
}

TEST_F(Ranks, GraphPartsAreEvenAndCompactWhateverTheNumbering)
{
  const HostMatrix A = five_point(40).renumbered(random_permutation(1600));
  const auto check = [&](const std::vector<int> &parts, int most_cut) {
    int n_cut = 0;
    for (std::size_t row = 0; row < A.n_rows(); ++row)
      for (Offset k = A.row_starts[row]; k < A.row_starts[row + 1]; ++k)
        n_cut += parts[row] < parts[A.columns[k]];
    EXPECT_LE(n_cut, most_cut); // a cross cuts 80 edges, the diagonals 156, and chance 2,340
    for (int part = 0; part < 4; ++part)
      EXPECT_NEAR(std::ranges::count(parts, part), 400, 40);
  };
  check(internal::bisect_graph(A.row_starts, A.columns, 4, std::vector<Index>(1600, 1)), 200);
#ifdef FELA_WITH_METIS
  check(partition_graph(A.row_starts, A.columns, 4).value(), 130);
#endif
}
} // namespace
} // namespace fela::test
