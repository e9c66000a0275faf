#pragma once

#include <fela/lac/operator_ref.h>

#include <vector>

namespace fela
{
/// The vectors that a singular matrix maps to zero, such as the constants of a Neumann problem.
template <typename Number>
class NullSpace
{
public:
  using Vector = DeviceVector<Number>;

  /// Orthonormalises the vectors. Throws InvalidInput naming one that depends on those before it.
  explicit NullSpace(std::vector<Vector> vectors = {});

  bool empty() const { return orthonormal.empty(); }
  const std::vector<Vector> &basis() const { return orthonormal; }

  /// Queues dst = src less its part in the null space. The two may be the same vector.
  void project(Vector &dst, const Vector &src) const;
  void project(Vector &v) const { project(v, v); }

private:
  std::vector<Vector> orthonormal;
  mutable Buffer<double> coefficient; // used under the executor's lock
};

/// An operator with a null space projected out before and after it. As a preconditioner it keeps a solver's
/// iterates out of that space. It borrows both arguments.
template <typename Operator, typename Number>
class Projected
{
public:
  using Vector = DeviceVector<Number>;

  Projected(const Operator &inner, const NullSpace<Number> &space) : op(inner), null_space(space) {}

  void vmult(Vector &dst, const Vector &src) const
  {
    projected_src.reinit(src, true);
    null_space.project(projected_src, src);
    op.vmult(dst, projected_src);
    null_space.project(dst);
  }

  bool is_replayable() const { return fela::is_replayable(op); }

private:
  const Operator &op;
  const NullSpace<Number> &null_space;
  mutable Vector projected_src;
};
} // namespace fela
