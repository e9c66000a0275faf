#include "matrix_free/physics/chosen_set.h"

namespace fela::physics
{
template <int dim>
Physics laplace(const Physics::Coefficient &a)
{
  auto compiler = matrix_free::in_both_precisions<FiniteElement::max_degree>(Laplace<dim>{});
  matrix_free::add_degrees<double, FiniteElement::max_degree, 2>(compiler);
  return compiler.with({a});
}

template Physics laplace<2>(const Physics::Coefficient &);
template Physics laplace<3>(const Physics::Coefficient &);
} // namespace fela::physics
