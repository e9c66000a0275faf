#include "driver/strategy.h"

#include "base/shared_errors.h"

namespace fela::internal
{
template <typename Number>
Strategy<Number>::Strategy(const DistributedMatrix<Number> &A, SolverSettings<Number> settings)
    : system(A, std::move(settings)), plan(make_plan())
{
  prepare();
}

template <typename Number>
Plan Strategy<Number>::make_plan() const
{
  return internal::make_plan(system.facts(), system.settings,
                             system.ranks().any(system.matrix.executor().is_cuda()),
                             !system.null_space.empty());
}

template <typename Number>
void Strategy<Number>::update(const DistributedMatrix<Number> &A)
{
  system.update(A);
  if (Plan new_plan = make_plan(); new_plan == plan && ready)
    try_to([&] { ready->update(); });
  else
  {
    plan = std::move(new_plan);
    ready.reset();
    rewind();
  }
  prepare();
}

template <typename Number>
bool Strategy<Number>::prepare()
{
  for (std::size_t tried = plan.size(); position < plan.size() && position != tried;)
  {
    tried = position;
    try_to([&] { set_up(); });
  }
  return position < plan.size();
}

template <typename Number>
void Strategy<Number>::set_up()
{
  if (recipe().solver != SolverKind::direct)
    system.ranks().fail_together([&] {
      const MatrixFacts own_part{system.n_owned(), system.matrix.local().n_nonzero_elements()};
      if (const std::size_t bytes = estimate_bytes(recipe(), own_part, sizeof(Number));
          bytes > system.memory_left())
        throw OutOfMemory(concatenate("it needs about ", bytes, " bytes, and the memory budget leaves ",
                                      system.memory_left()));
    });
  if (!ready || !ready->serves(recipe()))
    ready.emplace(system, recipe());
}

template <typename Number>
void Strategy<Number>::try_to(FunctionRef<void()> work)
{
  const auto pass_over = [&](const Error &error) {
    refused.push_back({recipe().solver, recipe().preconditioner, recipe().reason, 0, error.what()});
    ready.reset();
    ++position;
  };
  try
  {
    work();
  }
  catch (const InvalidInput &error)
  {
    pass_over(error);
  }
  catch (const OutOfMemory &error)
  {
    rethrow_unless_shared(error, system.ranks());
    pass_over(error);
  }
}

template <typename Number>
void Strategy<Number>::give_up(Verdict verdict)
{
  ++position;
  if (verdict == Verdict::indefinite_matrix && system.settings.solver == SolverKind::automatic)
    while (position < plan.size() && plan[position].solver == SolverKind::cg)
      ++position;
}

template <typename Number>
void Strategy<Number>::rewind()
{
  position = 0;
  refused.clear();
}

template class Strategy<float>;
template class Strategy<double>;
} // namespace fela::internal
