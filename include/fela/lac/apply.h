#pragma once

#include <fela/lac/operator_ref.h>
#include <fela/lac/product.h>

/// @file
/// Any operator's product with an epilogue, in as few passes as the operator allows. This header launches
/// kernels.

namespace fela
{
namespace internal
{
template <typename Number, typename Epilogue>
struct EpilogueAfterwards
{
  const Number *product;
  const Number *factors; // none if the product is complete
  Epilogue epilogue;

  FELA_HOST_DEVICE auto operator()(std::size_t row) const
  {
    return epilogue(static_cast<Index>(row), factors == nullptr ? product[row] : factors[row] * product[row]);
  }
};
} // namespace internal

/// As apply(), for callers that need not fuse with a sparse matrix, which saves compiling its kernels.
template <typename Number, typename Epilogue, typename Operator = NoReduction,
          typename Finish = internal::Discard>
void apply_preconditioner(const OperatorRef<Number> &A, DeviceVector<Number> &scratch,
                          const DeviceVector<Number> &x, const Epilogue &epilogue, const Operator &op = {},
                          const Finish &finish = {})
{
  internal::EpilogueAfterwards<Number, Epilogue> body{x.data(), nullptr, epilogue};
  if (A.factors != nullptr)
  {
    x.require_layout(A.factors->size(), A.factors->executor(), "the preconditioned vector");
    body.factors = A.factors->data();
  }
  else if (!A.is_identity)
  {
    A.vmult(scratch, x);
    scratch.require_layout(x.size(), x.executor(), "the result of vmult");
    body.product = scratch.data();
  }
  parallel_reduce(x.executor(), x.size(), body, op, finish);
}

/// Queues `epilogue(row, (A x)[row])` for each row of a square operator, and reduces as multiply() does.
/// An operator that offers only vmult writes to `scratch` first, which may be where the epilogue stores.
template <typename Number, typename Epilogue, typename Operator = NoReduction,
          typename Finish = internal::Discard>
void apply(const OperatorRef<Number> &A, DeviceVector<Number> &scratch, const DeviceVector<Number> &x,
           const Epilogue &epilogue, const Operator &op = {}, const Finish &finish = {})
{
  if (A.matrix == nullptr)
    return apply_preconditioner(A, scratch, x, epilogue, op, finish);
  A.matrix->require_operands(scratch, x);
  multiply(A.matrix->product_form(), x.data(), epilogue, op, finish);
}
} // namespace fela
