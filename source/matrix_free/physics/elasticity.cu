#include "matrix_free/physics/chosen_set.h"

namespace fela::physics
{
template <int dim>
Physics elasticity(const Physics::Coefficient &lambda, const Physics::Coefficient &mu)
{
  return matrix_free::in_both_precisions<4>(Elasticity<dim>{}).with({lambda, mu});
}

template Physics elasticity<2>(const Physics::Coefficient &, const Physics::Coefficient &);
template Physics elasticity<3>(const Physics::Coefficient &, const Physics::Coefficient &);
} // namespace fela::physics
