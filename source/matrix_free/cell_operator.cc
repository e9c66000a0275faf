#include "matrix_free/cell_operator.h"

namespace fela::matrix_free
{
template <typename Number>
CellOperator<Number>::CellOperator(std::shared_ptr<const Space> cells,
                                   std::shared_ptr<const CompiledPhysics> compiled)
    : space(std::move(cells)), physics(std::move(compiled)), traffic(space->slots)
{
  require(physics != nullptr, "the physics is empty");
  require(physics->dimension == space->dimension() && physics->n_components == space->n_components,
          "a physics in ", physics->dimension, " dimensions with ", physics->n_components,
          " components does not fit unknowns with ", space->dimension(), " and ", space->n_components);
  const int degree = space->degree(), n_points = space->shapes.n_points();
  const auto found = kernels().cell_loops.find({degree, n_points});
  require(found != kernels().cell_loops.end(), "the physics was not compiled for degree ", degree, " with ",
          n_points, " points in ", std::is_same_v<Number, float> ? "float" : "double", ": use make_physics<",
          degree, ", ", n_points, ">()");
  cell_loop = &found->second;
  geometry = space->geometry->template for_kernels<Number>(space->shapes.points, physics->is_isotropic);
}

template <typename Number>
CellOperator<Number>::CellOperator(std::shared_ptr<const Space> cells, const Physics &given)
    : CellOperator(std::move(cells), given.compiled)
{
  space->slots->ranks().fail_together([&] {
    require(std::ssize(given.coefficients) == physics->n_coefficients, "the physics takes ",
            physics->n_coefficients, " coefficients, not ", given.coefficients.size());
    for (const Physics::Coefficient &coefficient : given.coefficients)
      add_coefficient(StoredCoefficient<Number>::of(coefficient, *space));
  });
}

template <typename Number>
CellOperator<float> CellOperator<Number>::rediscretised(std::shared_ptr<const Space> other) const
{
  CellOperator<float> result(std::move(other), physics);
  for (const StoredCoefficient<Number> &coefficient : coefficients)
    result.add_coefficient(coefficient.averaged(*space, *result.space));
  if (known_diagonal && result.space == space)
    result.known_diagonal =
        ValueArray(*known_diagonal)
            .to_device<float>(known_diagonal->size(), space->executor(), "diagonal entries");
  return result;
}

template <typename Number>
void CellOperator<Number>::add_coefficient(StoredCoefficient<Number> coefficient)
{
  coefficient_views.push_back(coefficient.view(space->dimension()));
  coefficients.push_back(std::move(coefficient));
}

template <typename Number>
CellData<Number> CellOperator<Number>::data() const
{
  return {space->executor(),
          space->shapes,
          static_cast<Index>(space->n_cells()),
          {space->geometry->is_curved(), geometry.data()},
          coefficient_views};
}

template <typename Number>
void CellOperator<Number>::integrate(const Operand<Number> &operand, const Target &target) const
{
  if (space->n_cells() > 0)
    (*cell_loop)(data(), operand, traffic.results());
  traffic.sum(target);
}

template <typename Number>
std::size_t CellOperator<Number>::memory_consumption() const
{
  std::size_t bytes = traffic.memory_consumption() + tie_diagonal.bytes() + geometry.bytes() +
                      (known_diagonal ? known_diagonal->bytes() : 0);
  for (const StoredCoefficient<Number> &coefficient : coefficients)
    bytes += coefficient.values.bytes();
  return bytes;
}

template class CellOperator<float>;
template class CellOperator<double>;
} // namespace fela::matrix_free
