#pragma once

#include <fela/preconditioners/incomplete_factorisation.h>

namespace fela::CUDAWrappers
{
/// Incomplete Cholesky factorisation without fill, for a symmetric matrix with a positive diagonal. The
/// result is always positive definite, as conjugate gradients need.
template <typename Number = double>
class PreconditionIC : public IncompleteFactorisation<Number, true>
{
public:
  using IncompleteFactorisation<Number, true>::IncompleteFactorisation;
};
} // namespace fela::CUDAWrappers
