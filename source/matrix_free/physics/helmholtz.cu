#include "matrix_free/physics/chosen_set.h"

namespace fela::physics
{
template <int dim>
Physics helmholtz(const Physics::Coefficient &a, const Physics::Coefficient &c)
{
  return matrix_free::in_both_precisions<4>(Helmholtz<dim>{}).with({a, c});
}

template Physics helmholtz<2>(const Physics::Coefficient &, const Physics::Coefficient &);
template Physics helmholtz<3>(const Physics::Coefficient &, const Physics::Coefficient &);
} // namespace fela::physics
