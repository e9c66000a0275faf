#include "lac/csr_checks.h"
#include "matrix_free/diagonal.h"

#include <fela/matrix_free/operator.h>

namespace fela
{
namespace
{
template <typename Number>
struct TakePrescribed
{
  const double *inhomogeneities;
  FELA_HOST_DEVICE void operator()(Number &value, Index dof) const
  {
    value = static_cast<Number>(inhomogeneities[dof]);
  }
};
} // namespace

template <typename Number>
MatrixFreeOperator<Number>::MatrixFreeOperator(const std::shared_ptr<const matrix_free::Space> &space,
                                               const Physics &physics)
    : implementation(std::make_unique<matrix_free::CellOperator<Number>>(space, physics))
{
  if (get_mpi_communicator().any(space->slots->ties.size() > 0))
    implementation->known_diagonal = matrix_free::complete_with_diagonal(*implementation);
}

template <typename Number>
MatrixFreeOperator<Number>::MatrixFreeOperator(MatrixFreeOperator &&) noexcept = default;
template <typename Number>
MatrixFreeOperator<Number> &MatrixFreeOperator<Number>::operator=(MatrixFreeOperator &&) noexcept = default;
template <typename Number>
MatrixFreeOperator<Number>::~MatrixFreeOperator() = default;

template <typename Number>
const matrix_free::CellOperator<Number> &MatrixFreeOperator<Number>::cells() const
{
  require(implementation != nullptr, "the matrix-free operator has been moved from");
  return *implementation;
}

template <typename Number>
void MatrixFreeOperator<Number>::multiply(Vector &dst, const Vector &src, bool add) const
{
  cells().space->require_owned(src, "the source vector");
  cells().space->require_owned(dst, "the destination vector");
  require(dst.size() == 0 || dst.data() != src.data(), "a product cannot overwrite its own operand");
  cells().multiply(dst.data(), src.data(), {1, add ? dst.data() : nullptr, 1});
}

template <typename Number>
void MatrixFreeOperator<Number>::require_symmetry() const
{
  require(cells().physics->is_symmetric,
          "a matrix-free operator can be transposed only if its physics declares is_symmetric");
}

template <typename Number>
void MatrixFreeOperator<Number>::subtract_image(Vector &b, const AffineConstraints::Closed &constraints) const
{
  const matrix_free::SlotMap &map = *cells().space->slots;
  const Executor &home = executor();
  cells().space->require_owned(b, "the right-hand side");
  require_same_executor(constraints.is_constrained.executor(), home);
  const Buffer<Index> tied = matrix_free::constrained_dofs(constraints);
  Buffer<Index> in_reach = tied.clone();
  matrix_free::number_in_reach(in_reach, constraints);
  map.ranks().require(internal::are_equal(in_reach, map.ties.dofs),
                      "these constraints are on other unknowns than the operator's");

  auto sources = Buffer<Number>::zeros(map.n_sources(), home);
  parallel_for(home, tied.size(),
               entrywise(TakePrescribed<Number>{constraints.inhomogeneities.data()},
                         sources.data() + map.n_local(), tied.data()));
  cells().integrate({map.sources.data(), 0, nullptr, sources.data()}, {b.data(), nullptr, {-1, b.data(), 1}});
}

template <typename Number>
auto MatrixFreeOperator<Number>::diagonal() const -> Vector
{
  return Vector(matrix_free::compute_diagonal(cells()).copy_of_first(cells().space->slots->n_owned()));
}

template <typename Number>
auto MatrixFreeOperator<Number>::m() const -> size_type
{
  return owners().size();
}

template <typename Number>
const Partitioner &MatrixFreeOperator<Number>::owners() const
{
  return *cells().space->slots->partitioner;
}

template <typename Number>
const Executor &MatrixFreeOperator<Number>::executor() const
{
  return cells().space->executor();
}

template <typename Number>
const Communicator &MatrixFreeOperator<Number>::get_mpi_communicator() const
{
  return cells().space->slots->ranks();
}

template <typename Number>
std::size_t MatrixFreeOperator<Number>::memory_consumption() const
{
  return cells().memory_consumption();
}

template class MatrixFreeOperator<float>;
template class MatrixFreeOperator<double>;
} // namespace fela
