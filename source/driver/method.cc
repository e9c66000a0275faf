#include "driver/method.h"

#include "driver/gathered_factors.h"

#include <fela/multigrid/amg.h>
#include <fela/preconditioners/chebyshev.h>
#include <fela/preconditioners/ic.h>
#include <fela/preconditioners/identity.h>
#include <fela/preconditioners/ilu.h>
#include <fela/preconditioners/jacobi.h>
#include <fela/solvers/solver_bicgstab.h>
#include <fela/solvers/solver_cg.h>
#include <fela/solvers/solver_gmres.h>
#include <fela/solvers/solver_minres.h>

#include <variant>

namespace fela::internal
{
namespace
{
template <typename Number>
using Matrix = DistributedMatrix<Number>;

/// Stands in for a matrix, so that PreconditionJacobi divides by the row scales.
template <typename Number>
struct RowScales
{
  using value_type = Number;
  DeviceVector<Number> diagonal() const { return system.in_working_order(system.inspection.row_scales); }

  const Communicator &get_mpi_communicator() const { return system.ranks(); }

  const System<Number> &system;
};

template <typename Number>
CUDAWrappers::SolverDirect<Number> factorise(const CUDAWrappers::SparseMatrix<Number> &A,
                                             const MatrixFacts &facts, std::size_t memory_limit)
{
  const auto factorise_by = [&](const char *type) {
    typename CUDAWrappers::SolverDirect<Number>::AdditionalData data(type);
    data.memory_limit = memory_limit;
    CUDAWrappers::SolverDirect<Number> factors(data);
    factors.initialize(A);
    return factors;
  };

  if (facts.looks_definite() && facts.negative_diagonals == 0)
    try
    {
      return factorise_by("Cholesky");
    }
    catch (const InvalidInput &) // NOLINT(bugprone-empty-catch): it only looked definite
    {}
  return factorise_by("LU_host");
}

template <typename Number>
PreconditionChebyshev<Matrix<Number>> make_chebyshev(const System<Number> &system)
{
  constexpr unsigned degree = 4;
  constexpr double smoothing_range = 30;
  PreconditionChebyshev<Matrix<Number>> chebyshev;
  chebyshev.initialize(system.working_matrix(), {degree, smoothing_range});
  chebyshev.estimate_eigenvalues(system.inspection.row_scales);
  return chebyshev;
}

template <typename Number>
PreconditionAMG<Number> make_multigrid(const System<Number> &system, bool full_precision)
{
  return PreconditionAMG<Number>(system.working_matrix(),
                                 {.block_size = system.facts().block_size,
                                  .coordinates = system.working_coordinates(),
                                  .near_null_space = system.in_working_order(system.settings.near_null_space),
                                  .symmetric = system.facts().symmetric,
                                  .full_precision = full_precision});
}

/// Colours cost steps, and repay that only with enough rows to fill a GPU.
template <typename Number>
EliminationOrder elimination_order(const Matrix<Number> &A)
{
  return A.executor().is_cuda() && A.local().m() > 10'000 ? EliminationOrder::multicolour
                                                          : EliminationOrder::natural;
}

template <typename Number>
void iterate(SolverKind solver, unsigned basis_size, const SolveTask<Number> &task)
{
  switch (solver)
  {
  case SolverKind::cg:
    return solve_cg(task, false);
  case SolverKind::minres:
    return solve_by(MinResSettings{}, task);
  case SolverKind::bicgstab:
    return solve_by(BicgstabSettings(/*exact=*/false), task);
  case SolverKind::fgmres:
    return solve_by(FlexibleGmresSettings(basis_size), task);
  default:
    return solve_by(GmresSettings(basis_size, /*right=*/true), task);
  }
}
} // namespace

template <typename Number>
struct Method<Number>::Parts
{
  std::variant<PreconditionIdentity, PreconditionJacobi<Matrix<Number>>,
               PreconditionJacobi<RowScales<Number>>, CUDAWrappers::PreconditionILU<Number>,
               CUDAWrappers::PreconditionIC<Number>, PreconditionChebyshev<Matrix<Number>>,
               PreconditionAMG<Number>>
      preconditioner;
  GatheredFactors<Number> factors;
  NullSpace<Number> null_space; ///< In the working order.
};

template <typename Number>
Method<Number>::Method(const System<Number> &solved_system, const Recipe &chosen_recipe)
    : system(solved_system), recipe(chosen_recipe), parts(std::make_unique<Parts>())
{
  parts->null_space = NullSpace<Number>(system.in_working_order(system.null_space.basis()), system.ranks());
  set_up();
}

template <typename Number>
Method<Number>::~Method() = default;

template <typename Number>
bool Method<Number>::serves(const Recipe &other) const
{
  return other.preconditioner == recipe.preconditioner && other.full_precision == recipe.full_precision &&
         (other.solver == SolverKind::direct) == (recipe.solver == SolverKind::direct);
}

template <typename Number>
void Method<Number>::set_up()
{
  const Matrix<Number> &A = system.working_matrix();
  auto &preconditioner = parts->preconditioner;
  preconditioner = PreconditionIdentity();
  if (recipe.solver == SolverKind::direct)
  {
    system.announce("factorising");
    parts->factors = {A, [&](const CUDAWrappers::SparseMatrix<Number> &whole) {
                        return factorise(whole, system.facts(),
                                         std::min(recipe.factor_bytes, system.memory_left()));
                      }};
    return;
  }
  system.announce("setting up ", name_of(recipe.preconditioner));
  switch (recipe.preconditioner)
  {
  case PreconditionerKind::automatic:
  case PreconditionerKind::none:
    break;
  case PreconditionerKind::jacobi:
    preconditioner = PreconditionJacobi(A);
    break;
  case PreconditionerKind::scaling:
    preconditioner = PreconditionJacobi(RowScales<Number>{system});
    break;
  case PreconditionerKind::chebyshev:
    preconditioner = make_chebyshev(system);
    break;
  case PreconditionerKind::ilu:
    preconditioner = CUDAWrappers::PreconditionILU<Number>(A, elimination_order(A));
    break;
  case PreconditionerKind::ic:
    preconditioner = CUDAWrappers::PreconditionIC<Number>(A, elimination_order(A));
    break;
  case PreconditionerKind::amg:
    preconditioner = make_multigrid(system, recipe.full_precision);
    break;
  }
}

template <typename Number>
void Method<Number>::update()
{
  if (auto *multigrid = std::get_if<PreconditionAMG<Number>>(&parts->preconditioner))
    multigrid->update(system.working_matrix());
  else
    set_up();
}

template <typename Number>
RunResult Method<Number>::run(const Recipe &how, double reduction, Vector &x, const Vector &b) const
{
  if (!system.order)
    return run_in_working_order(how, reduction, x, b);
  Vector renumbered_x(x.size(), x.executor());
  const RunResult result =
      run_in_working_order(how, reduction, renumbered_x, system.order->unknowns.apply(b));
  system.order->unknowns.undo(x, renumbered_x);
  return result;
}

template <typename Number>
RunResult Method<Number>::run_in_working_order(const Recipe &how, double reduction, Vector &x,
                                               const Vector &b) const
try
{
  const NullSpace<Number> &null_space = parts->null_space;
  if (how.max_steps == 0)
    return {0, Verdict::out_of_steps};
  if (how.solver == SolverKind::direct)
  {
    parts->factors.solve(x, b);
    null_space.project(x);
    return {1, Verdict::converged};
  }

  ReductionControl control(how.max_steps, 0, reduction);
  control.set_stall_criterion(how.patience);
  control.set_failure_criterion(how.solver == SolverKind::bicgstab ? 1e8 : 0);
  const auto iterate_with = [&](const auto &M) {
    iterate<Number>(how.solver, how.basis_size, {{system.working_matrix(), b}, x, b, {M, b}, control, {}});
  };
  std::visit(
      [&](const auto &M) { null_space.empty() ? iterate_with(M) : iterate_with(Projected(M, null_space)); },
      parts->preconditioner);
  return {control.last_step(), Verdict::converged};
}
catch (const NoConvergence &failure)
{
  return {std::min(failure.last_step, how.max_steps), failure.verdict};
}

template class Method<float>;
template class Method<double>;
} // namespace fela::internal
