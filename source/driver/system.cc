#include "driver/system.h"

#include "base/shared_errors.h"

#include <fela/lac/product_matrix.h>

#include <algorithm>
#include <cmath>

namespace fela::internal
{
template <typename Number>
System<Number>::System(const Matrix &A, SolverSettings<Number> user_settings)
    : settings(std::move(user_settings)), matrix(A.share()), inspection(inspect(A, settings.block_size))
{
  ranks().fail_together([&] { check_settings(); });
  null_space = NullSpace<Number>(std::move(settings.null_space), ranks());
  if (settings.renumber ? *settings.renumber : renumbering_may_pay())
    renumber();
}

template <typename Number>
void System<Number>::check_settings() const
{
  require(settings.tolerance >= 0 && std::isfinite(settings.tolerance), "the tolerance cannot be ",
          settings.tolerance);
  for (const Vector &v : settings.null_space)
    v.require_layout(n_owned(), matrix.executor(), "a vector of the null space");
  for (const Vector &v : settings.near_null_space)
    v.require_layout(n_owned(), matrix.executor(), "a vector of the near null space");
  if (const std::size_t n = settings.coordinates.size(); n > 0)
  {
    require(n == 2 * n_nodes() || n == 3 * n_nodes(), "there are ", n, " coordinates, but a block size of ",
            facts().block_size, " makes ", n_nodes(), " nodes, which need 2 or 3 each");
    require_same_executor(settings.coordinates.executor(), matrix.executor());
    require(std::isfinite(settings.coordinates.linfty_norm()), "a coordinate is not finite");
  }
}

template <typename Number>
bool System<Number>::renumbering_may_pay() const
{
  // Smaller vectors stay in the caches. A matrix with zeros on the diagonal keeps its order, so that messages
  // about them name the user's rows.
  constexpr std::size_t fewest_rows = 200'000;
  const ProductLayout &layout = *matrix.local().product_form().layout;
  const bool has_long_rows = !layout.strips.piece_sums.empty();
  return facts().zero_diagonals == 0 && settings.solver != SolverKind::direct &&
         ranks().any(n_owned() >= fewest_rows && !layout.tiles && !has_long_rows) &&
         ranks().all(6 * matrix.memory_consumption() <= settings.memory_budget);
}

template <typename Number>
void System<Number>::renumber()
{
  announce("renumbering");
  try
  {
    Renumbering found(matrix, facts().block_size);
    typename Matrix::Local rows;
    ranks().fail_together([&] { rows.reinit(found.apply(matrix.local().csr())); });
    if (!settings.renumber && !ranks().any(rows.product_form().layout->tiles.has_value()))
      return;
    renumbered = Matrix(std::move(rows), found.partitioner);
    order = std::move(found);
  }
  catch (const OutOfMemory &shortage)
  {
    rethrow_unless_shared(shortage, ranks());
    if (settings.renumber)
      throw;
  }
}

template <typename Number>
void System<Number>::update(const Matrix &A)
{
  ranks().require(
      A.column_partitioner()->is_compatible(*matrix.column_partitioner()) &&
          have_same_pattern(*A.local().csr().pattern, *matrix.local().csr().pattern),
      "update() needs the pattern that the solver was made for; make a new solver for another one");
  inspection = inspect(A, facts().block_size);
  matrix = A.share();
  if (order)
    renumbered.update_values(order->apply(A.local().csr()).values);
}

template <typename Number>
auto System<Number>::in_working_order(const std::vector<Vector> &vectors) const -> std::vector<Vector>
{
  std::vector<Vector> copies;
  copies.reserve(vectors.size());
  for (const Vector &v : vectors)
    copies.push_back(in_working_order(v));
  return copies;
}

template <typename Number>
auto System<Number>::working_coordinates() const -> Vector
{
  const Vector &given = settings.coordinates;
  return order && given.size() > 0 ? order->nodes.with_blocks(given.size() / n_nodes()).apply(given) : given;
}

template <typename Number>
std::size_t System<Number>::memory_left() const
{
  return settings.memory_budget - std::min(settings.memory_budget, renumbered.memory_consumption());
}

template <typename Number>
void System<Number>::announce(const char *activity, const char *name) const
{
  if (settings.on_stage)
    settings.on_stage(concatenate(activity, name));
}

template class System<float>;
template class System<double>;
} // namespace fela::internal
