#include "support/data.h"
#include "support/matrices.h"
#include "support/throws.h"

#include <fela/preconditioners/ic.h>
#include <fela/preconditioners/ilu.h>
#include <fela/preconditioners/jacobi.h>
#include <fela/solvers/solver_cg.h>
#include <fela/solvers/solver_gmres.h>

#include <bit>
#include <cmath>
#include <numeric>

namespace fela::test
{
namespace
{
using ILU = CUDAWrappers::PreconditionILU<double>;
using IC = CUDAWrappers::PreconditionIC<double>;
using Vector = DeviceVector<double>;

/// The product L U of the textbook's ILU(0), eliminating in the given sequence.
HostMatrix product_of_factors(const HostMatrix &A, const std::vector<Index> &sequence)
{
  const std::size_t n = A.n_rows();
  const DenseMatrix given = A.dense();
  DenseMatrix a = given, product(n, Values(n));
  for (auto k = sequence.begin(); k != sequence.end(); ++k)
  {
    for (auto j = k; j != sequence.end(); ++j)
      product[*k][*j] += a[*k][*j];
    for (auto i = k + 1; i != sequence.end(); ++i)
      for (auto j = k; j != sequence.end() && given[*i][*k] != 0; ++j)
      {
        const double term = a[*i][*k] / a[*k][*k] * a[*k][*j];
        product[*i][*j] += term;
        if (j != k && (given[*i][*j] != 0 || i == j))
          a[*i][*j] -= term;
      }
  }
  return from_dense(product);
}

/// A pattern that is not symmetric, with a dominant diagonal.
HostMatrix ragged(std::size_t n, std::size_t longest, std::uint64_t seed)
{
  std::vector<std::size_t> lengths(n);
  for (std::size_t i = 0; i < n; ++i)
    lengths[i] = i * 37 % (longest + 1);
  DenseMatrix rows = random_matrix(n, lengths, seed).dense();
  for (std::size_t i = 0; i < n; ++i)
    rows[i][i] = (i % 3 == 0 ? -1 : 1) * (2.0 + static_cast<double>(lengths[i]));
  return from_dense(rows);
}

/// A diagonal with one full row and column.
HostMatrix arrow(std::size_t n, std::size_t full)
{
  HostMatrix A{n};
  for (std::size_t i = 0; i < n; ++i)
  {
    for (std::size_t j = 0; j < n && i == full; ++j)
      A.add(j, j == full ? static_cast<double>(n) : -1);
    if (i != full)
    {
      A.add(i, 2);
      A.add(full, -1);
    }
    A.end_row();
  }
  return A;
}

template <typename Preconditioner>
Values applied(const Preconditioner &M, const Values &b)
{
  auto x = to_device<typename Preconditioner::value_type>(b);
  M.vmult(x, x);
  return to_host(x);
}

/// Solves by CG, and gives the steps.
template <typename Preconditioner>
unsigned solve(const CUDAWrappers::SparseMatrix<double> &A, Vector &x, const Values &b,
               const Preconditioner &M, double tolerance = 1e-12)
{
  SolverControl control(5000, tolerance * norm(b));
  x.reinit(b.size());
  SolverCG(control).solve(A, x, to_device(b), M);
  return control.last_step();
}

class IncompleteFactors : public testing::TestWithParam<EliminationOrder>
{
protected:
  static bool is_natural() { return GetParam() == EliminationOrder::natural; }

  /// Compares M⁻¹ and its transpose with the textbook's.
  template <typename Preconditioner>
  static void expect_textbook_factors(const HostMatrix &A)
  {
    using Number = typename Preconditioner::value_type;
    const Preconditioner M(A.on_device<Number>(), GetParam());
    std::vector<Index> sequence = M.elimination_sequence();
    if (is_natural())
      std::iota(sequence.begin(), sequence.end(), 0);
    const HostMatrix product = product_of_factors(A, sequence);
    const double tolerance = is_natural() && sizeof(Number) == 8 ? 1e-12 : 2e-5;
    for (const int seed : {1, 2})
    {
      const Values x = random_values(A.n_rows(), seed);
      EXPECT_LT(distance(applied(M, product * x), x), tolerance) << A.n_rows() << " rows";
      DeviceVector<Number> y(x.size());
      M.Tvmult(y, to_device<Number>(product.transposed() * x));
      EXPECT_LT(distance(y, x), tolerance) << A.n_rows() << " rows, transposed";
    }
    EXPECT_EQ(M.shift(), 0);
  }

  template <typename Preconditioner>
  static auto factorising(const DenseMatrix &rows)
  {
    return [rows] { Preconditioner().initialize(from_dense(rows).on_device(), GetParam()); };
  }
};

INSTANTIATE_TEST_SUITE_P(, IncompleteFactors,
                         testing::Values(EliminationOrder::natural, EliminationOrder::multicolour),
                         [](const auto &test) { return test.index == 0 ? "natural" : "multicolour"; });

TEST_P(IncompleteFactors, AreTheTextbooks)
{
  for (const HostMatrix &A :
       {tridiagonal(1), tridiagonal(20), poisson_3d(6).renumbered(random_permutation(216)), poisson_3d(4, 3),
        arrow(150, 0), arrow(150, 70)})
  {
    expect_textbook_factors<ILU>(A);
    expect_textbook_factors<IC>(A);
  }
  // The last has more than 64 colours, and rows longer than a batch.
  for (const HostMatrix &A :
       {five_point(15, 0.7), ragged(300, 6, 1), ragged(200, 40, 2), ragged(300, 299, 3)})
  {
    expect_textbook_factors<ILU>(A);
    expect_textbook_factors<CUDAWrappers::PreconditionILU<float>>(A);
  }
}

TEST_P(IncompleteFactors, MayBeEmpty)
{
  EXPECT_EQ(applied(ILU(HostMatrix{}.on_device(), GetParam()), {}), Values());
}

template <typename Preconditioner>
unsigned steps_in_deal_ii_test()
{
  using Number = typename Preconditioner::value_type;
  const auto A = five_point(9).on_device<Number>();
  Values b(81);
  std::iota(b.begin(), b.end(), 0);
  SolverControl control(100, 1000 * std::numeric_limits<Number>::epsilon());
  DeviceVector<Number> x(81);
  Preconditioner M;
  M.initialize(A, typename Preconditioner::AdditionalData(true));
  SolverCG<DeviceVector<Number>>(control).solve(A, x, to_device<Number>(b), M);
  EXPECT_NEAR(x.l2_norm() / 1678.76402411, 1, (sizeof(Number) == 8 ? 1e-11 : 1e-5));
  return control.last_step();
}

TEST(NaturalOrder, TakesDealIIsSteps)
{
  EXPECT_EQ(steps_in_deal_ii_test<ILU>(), 20U);
  EXPECT_EQ(steps_in_deal_ii_test<IC>(), 20U);
  EXPECT_EQ(steps_in_deal_ii_test<CUDAWrappers::PreconditionILU<float>>(), 11U);
  EXPECT_EQ(steps_in_deal_ii_test<CUDAWrappers::PreconditionIC<float>>(), 11U);
}

TEST(NaturalOrder, IsExactWhereThereIsNoFill)
{
  for (const HostMatrix &A : {tridiagonal(5000), arrow(5000, 4999)})
  {
    const Values x = random_values(5000);
    EXPECT_LT(distance(applied(ILU(A.on_device()), A * x), x), 1e-9);
  }
}

TEST_P(IncompleteFactors, HaveFewStages)
{
  // The levels of the five-point matrix are its grid's diagonals; no row has more than four neighbours.
  const std::size_t stages = ILU(five_point(30).on_device(), GetParam()).n_stages();
  EXPECT_THAT(stages, is_natural() ? testing::Matcher<std::size_t>(59) : testing::Le<std::size_t>(5));
}

TEST_P(IncompleteFactors, RepeatBitForBit)
{
  const HostMatrix host = five_point(330);
  const auto A = host.on_device();
  const Values b = random_values(A.m());
  const Values first = applied(IC(A, GetParam()), b);
  EXPECT_EQ(applied(IC(A, GetParam()), b), first);

  const Executor serial = Executor::host(1);
  Vector x = to_device(b, serial);
  IC(host.on_device(serial), GetParam()).vmult(x, x);
  EXPECT_LT(distance(x, first), is_natural() ? 1e-14 : 1e-6);
}

TEST_P(IncompleteFactors, OwnTheirDataAndSurviveNaN)
{
  auto A = poisson_3d(5).on_device();
  const ILU M(A, GetParam());
  const Values b = random_values(125), before = applied(M, b);
  A *= 0;
  A = {};
  const double all_bits_set = std::bit_cast<double>(~std::uint64_t{0});
  EXPECT_TRUE(std::isnan(applied(M, Values(125, all_bits_set))[60]));
  EXPECT_EQ(applied(M, b), before);
}

TEST_P(IncompleteFactors, DoNotDependOnUnits)
{
  const HostMatrix A = five_point(8);
  const Values b = random_values(64), expected = applied(IC(A.on_device(), GetParam()), b);
  for (const double unit : {0x1p-300, 0x1p300})
  {
    Vector x = to_device(applied(IC(A.scaled(unit).on_device(), GetParam()), b));
    EXPECT_EQ(to_host(x *= unit), expected);
  }

  // These factors have entries beyond the range of float.
  const ILU M(from_dense({{2, -1e60}, {-1e60, 2e120}}).on_device(), GetParam());
  const Values x = applied(M, {1, 1e60});
  EXPECT_LT(distance({x[0], x[1] * 1e60}, {1, 1}), 1e-15);
}

TEST_P(IncompleteFactors, ShiftPastABreakdown)
{
  Vector x;
  const auto kershaw = from_dense({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}}).on_device();
  const IC shifted(kershaw, GetParam());
  solve(kershaw, x, {3, -1, -1, 3}, shifted);
  EXPECT_LT(distance(x, {1, 1, 1, 1}), 1e-10);
  EXPECT_TRUE(shifted.shift() > 0 || !is_natural());

  const auto neumann = from_dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}}).on_device();
  solve(neumann, x, {1, 0, -1}, IC(neumann, GetParam()));
  EXPECT_NEAR(to_host(x)[0] - to_host(x)[2], 2, 1e-10);
}

TEST_P(IncompleteFactors, CopeWithAnAbsentDiagonal)
{
  const DenseMatrix saddle{{2, 0, 1}, {0, 2, 1}, {1, 1, 0}};
  if (is_natural())
  {
    EXPECT_LT(distance(applied(ILU(from_dense(saddle).on_device()), {3, 3, 2}), {1, 1, 1}), 1e-15);
  }
  const ILU exchange(from_dense({{0, 1}, {1, 0}}).on_device(), GetParam());
  EXPECT_LT(distance(applied(exchange, {1, 2}), {2, 1}), 1e-2);
  EXPECT_THAT(factorising<IC>(saddle), throws("row 2"));
}

TEST_P(IncompleteFactors, RefuseBadInput)
{
  EXPECT_THAT(factorising<ILU>({{1, 2, 3}, {4, 5, 6}}), throws("2 x 3"));
  EXPECT_THAT(factorising<ILU>({{1, 0, 0}, {0, 0, 0}, {0, 0, 1}}), throws("row 1"));
  EXPECT_THAT(factorising<ILU>({{2, 1, 0}, {1, 2, 1}, {0, NAN, 2}}), throws("row 2"));
  EXPECT_THAT(factorising<IC>({{2, 1}, {0, 2}}), throws("symmetric"));
  EXPECT_THAT(factorising<IC>({{2, 1}, {1, -2}}), throws("row 1"));
  EXPECT_THAT(factorising<IC>({{1, 1e9}, {1e9, 1}}), throws("breaks down"));
  EXPECT_THAT([] { applied(ILU(), {1}); }, throws("initialize"));
  EXPECT_THAT([] { applied(ILU(tridiagonal(3).on_device()), {1, 1}); }, throws("preconditioned vector"));
}

TEST_P(IncompleteFactors, BeatJacobiOnRealMatrices)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  const std::pair<std::string, double> norms[] = {{"bcsstk13", 5.75518027e-03},
                                                  {"nos3", 9.54610969e+02},
                                                  {"ani4", 3.14501068e+04},
                                                  {"1138_bus", 9.57384313e+03}};
  for (const auto &[name, known] : norms)
  {
    const auto A = read_matrix(data_path("matrices") / (name + ".mtx"));
    const Values b(A.m(), 1);
    Vector x;
    const unsigned jacobi_steps = solve(A, x, b, PreconditionJacobi(A), 1e-9);
    EXPECT_LT(solve(A, x, b, IC(A, GetParam()), 1e-9), 0.7 * jacobi_steps) << name;
    EXPECT_NEAR(x.l2_norm() / known, 1, 1e-7) << name;
  }
}

TEST_P(IncompleteFactors, SolveOilReservoirs)
{
  FELA_SKIP_WITHOUT_TEST_DATA();
  for (const auto &[name, known] :
       {std::pair{"sherman5.mtx", 9.39259862e+02}, {"orsirr_1.mtx", 3.83985412e+00}})
  {
    const auto A = read_matrix(data_path("matrices") / name);
    const Vector b = to_device(Values(A.m(), 1));
    Vector x(A.m());
    SolverControl control(500, 1e-8 * b.l2_norm());
    SolverFGMRES<>(control).solve(A, x, b, ILU(A, GetParam()));
    EXPECT_NEAR(x.l2_norm() / known, 1, 1e-6) << name;
  }
}
} // namespace
} // namespace fela::test
