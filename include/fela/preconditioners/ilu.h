#pragma once

#include <fela/preconditioners/incomplete_factorisation.h>

namespace fela::CUDAWrappers
{
/// Incomplete LU factorisation without fill, for any square matrix. An absent diagonal entry counts as zero.
template <typename Number = double>
class PreconditionILU : public IncompleteFactorisation<Number, false>
{
public:
  using IncompleteFactorisation<Number, false>::IncompleteFactorisation;
};
} // namespace fela::CUDAWrappers
