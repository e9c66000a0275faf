#include "support/checks.h"
#include "support/matrices.h"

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
} // namespace
} // namespace fela::test
