#include "driver/plan.h"

#include <utility>

namespace fela::internal
{
namespace
{
using enum SolverKind;
using P = PreconditionerKind;

/// Below these sizes Jacobi often finishes before multigrid is set up.
constexpr std::size_t multigrid_rows_on_gpu = 100'000, multigrid_rows_on_host = 3000;

/// Above this size even counting a factorisation's fill takes long.
constexpr std::size_t most_rows_to_factorise = 300'000;
constexpr std::size_t quick_factor_bytes = std::size_t{1} << 28, slow_factor_bytes = std::size_t{1} << 32;

void add_multigrid(Plan &plan, bool definite)
{
  if (definite)
    plan.push_back({cg, P::amg, "the matrix looks definite", 1000, 100});
  else
  {
    plan.push_back({bicgstab, P::amg, "the matrix is not symmetric", 300, 30});
    plan.push_back({fgmres, P::amg, "its residual cannot grow", 500, 60});
  }
  plan.push_back({definite ? cg : fgmres, P::amg, "multigrid in full precision", 1000, 100, true});
}

Plan choose_freely(const MatrixFacts &facts, bool on_gpu, bool is_singular)
{
  const bool definite = facts.looks_definite();
  const bool diagonal_is_usable = definite || (!facts.symmetric && facts.zero_diagonals == 0);
  const Recipe indefinite{minres, P::scaling, "the matrix is symmetric but not definite", 4000, 1000};
  const Recipe general{gmres, P::ilu, "it suits most matrices", 2000, 300, false, 60};
  Plan plan;

  const auto add_direct = [&](const char *reason, std::size_t bytes) {
    if (!is_singular && facts.rows <= most_rows_to_factorise)
      plan.push_back({.solver = direct, .preconditioner = P::none, .reason = reason, .factor_bytes = bytes});
  };

  if (diagonal_is_usable)
  {
    if (facts.rows - facts.decoupled_rows < (on_gpu ? multigrid_rows_on_gpu : multigrid_rows_on_host))
      plan.push_back({definite ? cg : bicgstab, P::jacobi, "the system is small", definite ? 200U : 120U});
    add_multigrid(plan, definite);
  }
  add_direct("the factors are small", quick_factor_bytes);
  plan.push_back(definite          ? Recipe{cg, P::ic, "it suits most definite matrices", 2000}
                 : facts.symmetric ? indefinite
                                   : general);
  add_direct("iterations did not help", slow_factor_bytes);

  if (definite)
  {
    plan.push_back({cg, P::jacobi, "it cannot fail on a definite matrix"});
    plan.push_back(indefinite);
  }
  if (facts.symmetric)
    plan.push_back(general);
  else if (diagonal_is_usable)
    plan.push_back({bicgstab, P::jacobi, "it needs little memory", 2000, 500});
  plan.push_back({gmres, P::scaling, "the last resort", Recipe::unlimited, 0, false, 60});
  return plan;
}

Plan choose_preconditioners(Plan plan, SolverKind solver)
{
  const bool needs_symmetry = solver == cg || solver == minres;
  std::erase_if(plan, [&](const Recipe &recipe) {
    return recipe.solver == direct || (needs_symmetry && recipe.preconditioner == P::ilu);
  });
  for (Recipe &recipe : plan)
    if (std::exchange(recipe.solver, solver) != solver)
      recipe.reason = "the solver as requested";
  return plan;
}

Plan choose_solvers(const MatrixFacts &facts, const MethodRequest &request)
{
  const P given = request.preconditioner;
  Plan plan;

  if (request.solver != automatic)
    plan.push_back({request.solver, given, "as requested"});
  else
  {
    if (facts.looks_definite())
      plan.push_back({cg, given, "the matrix looks definite"});
    if (facts.symmetric)
      plan.push_back({minres, given, "the matrix is symmetric but not definite"});
    else
      plan.push_back({bicgstab, given, "the matrix is not symmetric", 3000, 500});
    plan.push_back({gmres, given, "the last resort", Recipe::unlimited, 0, false, 60});
  }
  if (given == P::amg)
  {
    const Recipe first{plan.front().solver, given, plan.front().reason, 1000, 100};
    plan.front().reason = "multigrid in full precision";
    for (Recipe &recipe : plan)
      recipe.full_precision = true;
    plan.push_front(first);
  }
  return plan;
}
} // namespace

Plan make_plan(const MatrixFacts &facts, const MethodRequest &request, bool on_gpu, bool is_singular)
{
  if (request.solver == direct)
  {
    require(request.preconditioner == P::automatic || request.preconditioner == P::none,
            "the direct solver cannot use the preconditioner ", name_of(request.preconditioner));
    return {{direct, P::none, "as requested"}};
  }
  if (request.preconditioner != P::automatic)
    return choose_solvers(facts, request);
  const Plan plan = choose_freely(facts, on_gpu, is_singular);
  return request.solver == automatic ? plan : choose_preconditioners(plan, request.solver);
}

std::size_t estimate_bytes(const Recipe &recipe, const MatrixFacts &facts, std::size_t number_bytes)
{
  const unsigned bases = recipe.solver == fgmres ? 2 : recipe.solver == gmres ? 1 : 0;
  const std::size_t vectors = (recipe.solver == cg ? 8 : 12) + bases * recipe.basis_size;
  const P kind = recipe.preconditioner;
  const std::size_t matrices = kind == P::ilu || kind == P::ic || recipe.full_precision ? 3
                               : kind == P::amg                                         ? 2
                                                                                        : 0;
  return vectors * facts.rows * number_bytes + matrices * facts.entries * (number_bytes + sizeof(Index));
}
} // namespace fela::internal
