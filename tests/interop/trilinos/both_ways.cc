#include "interop/trilinos/factories/factories.h"
#include "support/checks.h"
#include "support/matrices.h"

#include <fela/interop/tpetra.h>
#include <fela/preconditioners/identity.h>
#include <fela/preconditioners/jacobi.h>
#include <fela/solvers/solver_cg.h>

#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosTpetraAdapter.hpp>
#include <Tpetra_Core.hpp>

#ifdef FELA_TEST_EPETRA
#include <fela/interop/epetra.h>

#include <Epetra_Vector.h>
#endif

namespace fela::test
{
namespace
{
using Teuchos::RCP;
using Teuchos::rcp;
using TpetraMap = Tpetra::Map<>;
using TpetraVector = Tpetra::Vector<double>;
using MultiVector = Tpetra::MultiVector<double>;

/// MPI runs before and after it.
struct TpetraEnvironment : testing::Environment
{
  void SetUp() override
  {
    int argc = 0;
    char **argv = nullptr;
    Tpetra::initialize(&argc, &argv);
  }
  void TearDown() override { Tpetra::finalize(); }
};
const testing::Environment *const environment = testing::AddGlobalTestEnvironment(new TpetraEnvironment);

/// Which of the indices below n this rank holds, and in which order.
enum class Layout
{
  contiguous,
  scattered,
  first_rank_empty
};

std::vector<int> indices_of(std::size_t n, Layout layout, std::uint64_t seed = 1)
{
  std::vector<int> all = random_permutation(n, 1, seed);
  if (layout == Layout::contiguous)
    std::ranges::sort(all);
  const Communicator world = Communicator::world();
  const int idle = layout == Layout::first_rank_empty && world.size() > 1 ? 1 : 0;
  const auto start_of = [&](int rank) {
    return all.begin() + std::max(rank - idle, 0) * n / (world.size() - idle);
  };
  return {start_of(world.rank()), start_of(world.rank() + 1)};
}

Values part_of(const Values &all, const std::vector<int> &indices)
{
  Values part;
  part.reserve(indices.size());
  for (const int i : indices)
    part.push_back(all[i]);
  return part;
}

/// Each library's way to do what the tests need, with global indices that begin at `base`.
template <long long first>
struct WithTpetraFrom
{
  using Map = RCP<const TpetraMap>;
  using Vector = TpetraVector;
  static constexpr long long base = first;

  static Map map(const std::vector<int> &indices)
  {
    std::vector<long long> ids(indices.begin(), indices.end());
    for (long long &id : ids)
      id += base;
    return rcp(new TpetraMap(Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid(),
                             Teuchos::ArrayView<const long long>(ids), base, Tpetra::getDefaultComm()));
  }

  static auto empty_matrix(const Map &rows) { return rcp(new TpetraMatrix(rows, 9)); }
  static void insert(TpetraMatrix &A, long long row, long long column, double value)
  {
    A.insertGlobalValues(row, 1, &value, &column);
  }
  static void complete(TpetraMatrix &A, const Map &range, const Map &domain)
  {
    A.fillComplete(domain, range);
  }
  static void multiply(const TpetraMatrix &A, Vector &y, const Vector &x) { A.apply(x, y); }
  static auto convert(const auto &A, const Map &range, const Map &domain)
  {
    return to_tpetra(A, range, domain);
  }
  static void set(Vector &v, int place, double value) { v.replaceLocalValue(place, value); }
  static Values values(const Vector &v)
  {
    const auto data = v.getData();
    return {data.getRawPtr(), data.getRawPtr() + data.size()};
  }
};

using WithTpetra = WithTpetraFrom<5'000'000'000>;

#ifdef FELA_TEST_EPETRA
template <typename GlobalIndex, GlobalIndex first>
struct WithEpetra
{
  using Map = Epetra_Map;
  using Vector = Epetra_Vector;
  static constexpr GlobalIndex base = first;

  static Map map(const std::vector<int> &indices)
  {
    std::vector<GlobalIndex> ids(indices.begin(), indices.end());
    for (GlobalIndex &id : ids)
      id += base;
    return {GlobalIndex{-1}, static_cast<int>(ids.size()), ids.data(), base, Epetra_MpiComm(MPI_COMM_WORLD)};
  }

  static auto empty_matrix(const Map &rows) { return std::make_unique<Epetra_CrsMatrix>(Copy, rows, 9); }
  static void insert(Epetra_CrsMatrix &A, GlobalIndex row, GlobalIndex column, double value)
  {
    A.InsertGlobalValues(row, 1, &value, &column);
  }
  static void complete(Epetra_CrsMatrix &A, const Map &range, const Map &domain)
  {
    A.FillComplete(domain, range);
  }
  static void multiply(const Epetra_CrsMatrix &A, Vector &y, const Vector &x) { A.Multiply(false, x, y); }
  static auto convert(const auto &A, const Map &range, const Map &domain)
  {
    return to_epetra(A, range, domain);
  }
  static void set(Vector &v, int place, double value) { v[place] = value; }
  static Values values(const Vector &v) { return {v.Values(), v.Values() + v.MyLength()}; }
};
using Libraries = testing::Types<WithTpetra, WithEpetra<int, 1>, WithEpetra<long long, WithTpetra::base>>;
#else
using Libraries = testing::Types<WithTpetra>;
#endif

/// A host matrix in a library's types.
template <typename Library>
struct Problem
{
  Problem(HostMatrix original, Layout layout)
      : host(std::move(original)), rows(indices_of(host.n_rows(), layout)),
        columns(indices_of(host.n_columns, layout)), range(Library::map(rows)), domain(Library::map(columns)),
        A(Library::empty_matrix(range)), x(domain), b(range)
  {
    for (const int row : rows)
      for (Offset k = host.row_starts[row]; k < host.row_starts[row + 1]; ++k)
        Library::insert(*A, Library::base + row, Library::base + host.columns[k], host.values[k]);
    Library::complete(*A, range, domain);
    for (std::size_t i = 0; i < columns.size(); ++i)
      Library::set(x, i, solution[columns[i]]);
    for (std::size_t i = 0; i < rows.size(); ++i)
      Library::set(b, i, rhs[rows[i]]);
  }

  double error_of_solution(const Values &owned) const { return distance(owned, part_of(solution, columns)); }
  double error_of_product(const Values &owned) const { return distance(owned, part_of(rhs, rows)); }

  HostMatrix host;
  Values solution = random_values(host.n_columns), rhs = host * solution;
  std::vector<int> rows, columns;
  typename Library::Map range, domain;
  decltype(Library::empty_matrix(range)) A;
  typename Library::Vector x, b;
};

template <typename Library>
class Trilinos : public testing::Test
{};
TYPED_TEST_SUITE(Trilinos, Libraries, );

TYPED_TEST(Trilinos, MatricesAndVectorsGoThereAndBack)
{
  for (const Layout layout : {Layout::contiguous, Layout::scattered, Layout::first_rank_empty})
    for (const HostMatrix &host : {five_point(7, 0.5), random_matrix(11, {3, 0, 8, 1, 0, 5, 2})})
    {
      const Problem<TypeParam> problem(host, layout);
      const ImportedMatrix imported(*problem.A);
      const DistributedMatrix<double> &A = imported.matrix();
      DistributedVector<double> x(A.column_partitioner()), y(A.row_partitioner());
      import_vector(x, problem.x);
      A.vmult(y, x);
      typename TypeParam::Vector product(problem.range), again(problem.range);
      export_vector(product, y);
      EXPECT_LT(problem.error_of_product(TypeParam::values(product)), 1e-14);

      const auto copy = Communicator::world().size() == 1 && layout == Layout::scattered
                            ? TypeParam::convert(A.local(), problem.range, problem.domain)
                            : TypeParam::convert(A, problem.range, problem.domain);
      TypeParam::multiply(*copy, again, problem.x);
      EXPECT_LT(problem.error_of_product(TypeParam::values(again)), 1e-14);
    }
}

TYPED_TEST(Trilinos, GoesStraightIntoTheSolver)
{
  for (const Layout layout : {Layout::scattered, Layout::first_rank_empty})
  {
    const Problem<TypeParam> problem(five_point(20), layout), doubled(five_point(20).scaled(2), layout);
    LinearSolver solver(*doubled.A);
    solver.update(*problem.A);
    typename TypeParam::Vector x(problem.domain);
    solver.solve(x, problem.b);
    EXPECT_LT(problem.error_of_solution(TypeParam::values(x)), 1e-6);
  }
}

TYPED_TEST(Trilinos, MismatchesAreRefusedOnAllRanks)
{
  const Problem<TypeParam> problem(five_point(5), Layout::scattered);
  LinearSolver solver(*problem.A);
  typename TypeParam::Vector other_order(TypeParam::map(indices_of(25, Layout::scattered, 2)));
  FELA_EXPECT_REFUSAL(solver.solve(other_order, problem.b),
                      "the solution vector does not have the matrix's map");
  const typename TypeParam::Map longer = TypeParam::map(indices_of(26, Layout::contiguous));
  typename TypeParam::Vector too_long(longer);
  EXPECT_THROW(solver.solve(too_long, problem.b), InvalidInput);
  FELA_EXPECT_REFUSAL(TypeParam::convert(ImportedMatrix(*problem.A).matrix(), longer, longer),
                      "the maps give a rank");
  FELA_EXPECT_REFUSAL(LinearSolver{*TypeParam::empty_matrix(problem.range)}, "is not complete");
}

TYPED_TEST(Trilinos, MapsThatDifferOnlyAcrossRanksAreRefused)
{
  const Communicator world = Communicator::world();
  if (world.size() == 1)
    GTEST_SKIP() << "it takes several ranks";
  const auto pair_of = [&](int rank) {
    return std::vector{2 * (rank % world.size()), 2 * (rank % world.size()) + 1};
  };
  const std::vector<int> own = pair_of(world.rank()), next = pair_of(world.rank() + 1);
  const typename TypeParam::Map map = TypeParam::map(own);
  const auto coupled_to = [&](int ghost) {
    auto A = TypeParam::empty_matrix(map);
    for (const int row : own)
      TypeParam::insert(*A, TypeParam::base + row, TypeParam::base + row, 4);
    TypeParam::insert(*A, TypeParam::base + own[0], TypeParam::base + ghost, 1);
    TypeParam::complete(*A, map, map);
    return A;
  };
  LinearSolver solver(*coupled_to(next[0]));
  FELA_EXPECT_REFUSAL(solver.update(*coupled_to(next[1])), "the pattern that the matrix first had");
  typename TypeParam::Vector b(map), shifted(TypeParam::map(next));
  FELA_EXPECT_REFUSAL(solver.solve(shifted, b), "does not have the matrix's map");
}

class Operators : public testing::Test
{
protected:
  const Problem<WithTpetra> problem{five_point(30, 0), Layout::scattered};
  const ImportedMatrix<double> imported{*problem.A};
  const DistributedMatrix<double> &A = imported.matrix();
};

TEST_F(Operators, OfOursRunInsideBelos)
{
  const auto steps_with = [&](const auto &preconditioner) {
    const auto x = rcp(new TpetraVector(problem.domain));
    const auto task = rcp(new Belos::LinearProblem<double, MultiVector, TpetraOperator>(
        as_tpetra_operator(A, problem.range), x, Teuchos::rcpFromRef(problem.b)));
    task->setLeftPrec(as_tpetra_operator(preconditioner, problem.range));
    task->setProblem();
    Belos::PseudoBlockCGSolMgr<double, MultiVector, TpetraOperator> cg(task, Teuchos::parameterList());
    EXPECT_EQ(cg.solve(), Belos::Converged);
    EXPECT_LT(problem.error_of_solution(WithTpetra::values(*x)), 1e-6);
    return cg.getNumIters();
  };
  EXPECT_GT(steps_with(PreconditionJacobi(A)), 60);
  EXPECT_LE(steps_with(PreconditionAMG<double>(A)), 15);
}

TEST_F(Operators, OfOursScaleAddAndTransposeAsTpetraDoes)
{
  const Problem<WithTpetra> windy(five_point(6, 0.5), Layout::first_rank_empty);
  const ImportedMatrix ours(*windy.A);
  const auto op = as_tpetra_operator(ours.matrix(), windy.range);
  ASSERT_TRUE(op->hasTransposeApply());
  MultiVector X(windy.range, 2);
  X.randomize();
  for (const Teuchos::ETransp mode : {Teuchos::NO_TRANS, Teuchos::TRANS})
    for (const double beta : {0.0, -0.5})
    {
      MultiVector Y(windy.range, 2), expected(windy.range, 2);
      Y.putScalar(beta == 0 ? not_a_number : 1);
      expected.putScalar(1);
      op->apply(X, Y, mode, 2, beta);
      windy.A->apply(X, expected, mode, 2, beta);
      for (const int j : {0, 1})
        EXPECT_LT(distance(WithTpetra::values(*Y.getVector(j)), WithTpetra::values(*expected.getVector(j))),
                  1e-13);
    }
  MultiVector other(problem.range, 2);
  FELA_EXPECT_REFUSAL(op->apply(X, other), "do not have the operator's map");
  FELA_EXPECT_REFUSAL(LinearSolver(*windy.A).solve(X, windy.b), "has 2 columns");
}

TEST_F(Operators, OfTheirsRefuseAWrongSizeOnAllRanks)
{
  const FromTpetra theirs(problem.A);
  const std::size_t n = problem.b.getLocalLength();
  DeviceVector<double> fitting(n), longer(n + (Communicator::world().rank() == 0 ? 1 : 0));
  FELA_EXPECT_REFUSAL(theirs.vmult(fitting, longer), "the other library's vector has");
  FELA_EXPECT_REFUSAL(theirs.Tvmult(longer, fitting), "the other library's vector has");
}

#ifdef FELA_TEST_IFPACK2_AND_MUELU
TEST_F(Operators, OfIfpack2AndMueLuPreconditionOurSolvers)
{
  // MueLu's coarse solver needs the indices to start at 0.
  const Problem<WithTpetraFrom<0>> ordered(five_point(30), Layout::contiguous);
  const ImportedMatrix ours(*ordered.A);
  const auto steps_with = [&](const auto &preconditioner) {
    DistributedVector<double> x(ours.matrix().row_partitioner()), b(x);
    import_vector(b, ordered.b);
    ReductionControl control(200, 0, 1e-9);
    SolverCG<DistributedVector<double>>(control).solve(ours.matrix(), x, b, preconditioner);
    EXPECT_LT(ordered.error_of_solution(x.owned().to_host()), 1e-6);
    return control.last_step();
  };
  EXPECT_LT(steps_with(FromTpetra(make_ifpack2_ilu(ordered.A))), steps_with(PreconditionIdentity()) / 2);
  EXPECT_LE(steps_with(FromTpetra(make_muelu(ordered.A))), 15);
}
#endif
} // namespace
} // namespace fela::test
