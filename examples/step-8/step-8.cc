// A Tpetra program on any number of ranks: first Fela's multigrid inside Belos, then Fela's whole solver.

#include <fela/interop/tpetra.h>

#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosTpetraAdapter.hpp>
#include <Tpetra_Core.hpp>

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numbers>

namespace
{
using Map = Tpetra::Map<>;
using Matrix = Tpetra::CrsMatrix<double>;
using Vector = Tpetra::Vector<double>;
using MultiVector = Tpetra::MultiVector<double>;
using Operator = Tpetra::Operator<double>;
using GlobalIndex = Map::global_ordinal_type;
using Teuchos::RCP;

/// Each rank owns a vertical strip of a grid that is numbered row by row, so its indices are not contiguous.
std::vector<GlobalIndex> strip_of(const Teuchos::Comm<int> &ranks, GlobalIndex side)
{
  std::vector<GlobalIndex> indices;
  for (GlobalIndex y = 0; y < side; ++y)
    for (GlobalIndex x = side * ranks.getRank() / ranks.getSize();
         x < side * (ranks.getRank() + 1) / ranks.getSize(); ++x)
      indices.push_back(y * side + x);
  return indices;
}

/// The five-point Laplacian.
RCP<Matrix> assemble(const RCP<const Map> &map, const std::vector<GlobalIndex> &rows, GlobalIndex side)
{
  auto A = Teuchos::rcp(new Matrix(map, 5));
  for (const GlobalIndex row : rows)
  {
    const auto add_if = [&](bool is_inside, GlobalIndex column, double value) {
      if (is_inside)
        A->insertGlobalValues(row, 1, &value, &column);
    };
    add_if(true, row, 4);
    add_if(row % side > 0, row - 1, -1);
    add_if(row % side < side - 1, row + 1, -1);
    add_if(row / side > 0, row - side, -1);
    add_if(row / side < side - 1, row + side, -1);
  }
  A->fillComplete();
  return A;
}

int solve_by_belos(const RCP<const Operator> &A, const RCP<Vector> &x, const RCP<const Vector> &b,
                   const RCP<const Operator> &preconditioner)
{
  const auto problem = Teuchos::rcp(new Belos::LinearProblem<double, MultiVector, Operator>(A, x, b));
  problem->setLeftPrec(preconditioner);
  problem->setProblem();
  const auto parameters = Teuchos::parameterList();
  parameters->set("Convergence Tolerance", 1e-8).set("Maximum Iterations", 10'000);
  Belos::PseudoBlockCGSolMgr<double, MultiVector, Operator> cg(problem, parameters);
  if (cg.solve() != Belos::Converged)
    throw std::runtime_error("Belos did not converge");
  return cg.getNumIters();
}

void run(GlobalIndex side)
{
  const auto ranks = Tpetra::getDefaultComm();
  const std::vector<GlobalIndex> rows = strip_of(*ranks, side);
  const RCP<const Map> map = Teuchos::rcp(new Map(side * side, Teuchos::arrayViewFromVector(rows), 0, ranks));
  const RCP<const Matrix> A = assemble(map, rows, side);

  Vector exact(map);
  for (const GlobalIndex row : rows)
    exact.replaceGlobalValue(row, std::sin(std::numbers::pi * double(row) / double(side * side)));
  const auto x = Teuchos::rcp(new Vector(map)), b = Teuchos::rcp(new Vector(map));
  A->apply(exact, *b);

  const auto report = [&](const char *method, auto steps) {
    x->update(-1, exact, 1);
    const double error = x->normInf();
    if (ranks->getRank() == 0)
      std::cout << method << ": " << steps << " steps, largest error " << error << '\n';
    if (!(error < 1e-5))
      throw std::runtime_error("the solution is wrong");
    x->putScalar(0);
  };
  report("Belos' CG alone", solve_by_belos(A, x, b, Teuchos::null));

  const fela::PreconditionAMG multigrid(*A);
  report("Belos' CG with Fela's multigrid",
         solve_by_belos(A, x, b, fela::as_tpetra_operator(multigrid, map)));

  fela::LinearSolver solver(*A);
  report("Fela's LinearSolver", solver.solve(*x, *b).steps);
}
} // namespace

int main(int argc, char **argv)
{
  const Tpetra::ScopeGuard tpetra(&argc, &argv);
  try
  {
    const int side = argc > 1 ? std::atoi(argv[1]) : 100;
    fela::require(side > 0, "the argument is the number of points on a side");
    run(side);
  }
  catch (const std::exception &error)
  {
    std::cerr << "step-8: " << error.what() << '\n';
    return 1;
  }
}
