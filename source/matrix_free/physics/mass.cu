#include "matrix_free/physics/chosen_set.h"

namespace fela::physics
{
template <int dim>
Physics mass(const Physics::Coefficient &density)
{
  return matrix_free::in_both_precisions<4>(Mass<dim>{}).with({density});
}

template Physics mass<2>(const Physics::Coefficient &);
template Physics mass<3>(const Physics::Coefficient &);
} // namespace fela::physics
