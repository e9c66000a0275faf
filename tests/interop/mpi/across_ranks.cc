#include "support/checks.h"
#include "support/mpi/shares.h"

#include <fela/interop/solvers.h>

#include <algorithm>

namespace fela::test
{
/// A matrix whose nodes of two unknowns are dealt out like cards to all ranks but the last, if there are
/// several. A rank holds its first components, and then its second ones.
struct Dealt
{
  Owner owner_of(std::size_t index) const
  {
    const int n_players = std::max(world.size() - 1, 1), node = static_cast<int>(index / 2);
    const int rank = node % n_players,
              n_held = (static_cast<int>(whole.n_rows() / 2) - rank - 1) / n_players + 1;
    return {rank, node / n_players + static_cast<int>(index % 2) * n_held};
  }

  std::vector<std::size_t> held() const
  {
    std::vector<std::size_t> indices;
    for (const std::size_t component : {0, 1})
      for (std::size_t i = component; i < whole.n_rows(); i += 2)
        if (owner_of(i).rank == world.rank())
          indices.push_back(i);
    return indices;
  }

  HostMatrix whole;
  Communicator world = Communicator::world();
};
} // namespace fela::test

template <>
struct fela::Foreign<fela::test::Dealt>
{
  static ForeignRows<double> rows(const test::Dealt &dealt)
  {
    const test::HostMatrix &A = dealt.whole;
    const std::vector<std::size_t> held = dealt.held();
    const auto length = [&A, held](std::size_t row) {
      return A.row_starts[held[row] + 1] - A.row_starts[held[row]];
    };
    const auto read = [&A, held, length](std::size_t row, Index *columns, double *values) {
      std::copy_n(&A.columns[A.row_starts[held[row]]], length(row), columns);
      std::copy_n(&A.values[A.row_starts[held[row]]], length(row), values);
    };
    const auto owners = [&dealt] {
      std::vector<Owner> all(dealt.whole.n_columns);
      for (std::size_t i = 0; i < all.size(); ++i)
        all[i] = dealt.owner_of(i);
      return all;
    };
    return {held.size(), A.n_columns, length, read, dealt.world, held.size(), owners};
  }
};

namespace fela::test
{
namespace
{
TEST(ForeignSolverAcrossRanks, FollowsEachRanksNodesAndFailsOnAll)
{
  Dealt dealt{poisson_3d(7, 2)};
  const Values solution = random_values(dealt.whole.n_rows()), rhs = dealt.whole * solution;
  Values b, expected;
  std::vector<Index> places;
  const std::vector<std::size_t> held = dealt.held();
  for (std::size_t i = 0; i < held.size(); ++i)
  {
    b.push_back(2 * rhs[held[i]]);
    expected.push_back(solution[held[i]]);
    places.push_back(static_cast<Index>(i / 2 + i % 2 * held.size() / 2));
  }

  SolverSettings<double> settings;
  settings.preconditioner = PreconditionerKind::amg;
  LinearSolver solver(dealt, Nodes(2, places), settings);
  dealt.whole = dealt.whole.scaled(2);
  solver.update(dealt);
  Values x(b.size());
  EXPECT_LE(solver.solve(x, b).steps, 15);
  EXPECT_LT(distance(x, expected), 1e-6);

  b.resize(b.size() + (dealt.world.rank() == dealt.world.size() - 1 ? 1 : 0));
  FELA_EXPECT_REFUSAL(solver.solve(x, b), "the right-hand side has");
  dealt.whole.columns[1] = 100;
  FELA_EXPECT_REFUSAL(solver.update(dealt), "needs the pattern");
}

TEST(ForeignMatrixAcrossRanks, AnOwnerThatDoesNotExistIsRefusedOnAll)
{
  const Dealt dealt{poisson_3d(3, 2)};
  const int size = dealt.world.size();
  for (const Owner stray : {Owner{size, 0}, Owner{-1, 0}, Owner{0, 1000}, Owner{0, -1}})
  {
    ForeignRows<double> rows = Foreign<Dealt>::rows(dealt);
    std::vector<Owner> owners = rows.column_owners();
    if (dealt.world.rank() == size - 1)
      owners.back() = stray;
    rows.column_owners = [&] { return owners; };
    FELA_EXPECT_REFUSAL(ImportedMatrix<double>(rows, {}, default_executor()), "no rank owns");
  }
}

TEST(ForeignVectorsAcrossRanks, AWrongSizeOnOneRankIsRefusedOnAll)
{
  const HostMatrix whole = five_point(6);
  const DistributedMatrix<double> A = distributed(whole);
  const Share share(whole.n_rows());
  const Values x = random_values(whole.n_rows()), own_x = share.of(x);
  Values y(share.size()), longer(share.size() + (Communicator::world().rank() == 0 ? 1 : 0));
  DistributedVector<double> ghosted(A.column_partitioner());
  const auto check = [&](const auto &op) {
    FELA_EXPECT_REFUSAL(op.vmult(y, longer), "the other library's vector has");
    FELA_EXPECT_REFUSAL(op.vmult(longer, own_x), "the other library's vector has");
    op.vmult(y, own_x);
    EXPECT_LT(distance(y, share.of(whole * x)), 1e-14);
  };
  check(OnForeignVectors(A, ghosted));
  check(OnForeignVectors(A, ghosted.owned()));

  ghosted.update_ghost_values();
  FELA_EXPECT_REFUSAL(import_vector(ghosted, longer), "the other library's vector has");
  EXPECT_TRUE(ghosted.has_ghost_elements());
}
} // namespace
} // namespace fela::test
