#pragma once

#include <fela/lac/distributed/vector.h>
#include <fela/lac/write_entries.h>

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
  /// With a communicator, all vectors here are the entries that a rank owns.
  explicit NullSpace(std::vector<Vector> vectors = {}, const Communicator &communicator = {});

  /// The same for distributed vectors.
  template <std::same_as<DistributedVector<Number>> Distributed>
  explicit NullSpace(const std::vector<Distributed> &vectors)
  {
    std::vector<Vector> owned;
    owned.reserve(vectors.size());
    for (const Distributed &v : vectors)
      owned.push_back(v.owned());
    if (!vectors.empty())
      *this = NullSpace(std::move(owned), vectors.front().get_mpi_communicator());
  }

  bool empty() const { return orthonormal.empty(); }
  const std::vector<Vector> &basis() const { return orthonormal; } ///< Orthonormal.

  /// Queues dst = src less its part in the null space. The two may be the same vector.
  void project(Vector &dst, const Vector &src) const;
  /// The same in place.
  /// @{
  void project(Vector &v) const { project(v, v); }
  void project(DistributedVector<Number> &v) const
  {
    internal::write_entries(v, [&](Vector &owned) { project(owned); });
  }
  /// @}

private:
  std::vector<Vector> orthonormal;
  Communicator ranks;
  mutable Buffer<double> coefficients; // used under the executor's lock
};

/// An operator with a null space projected out before and after it. As a preconditioner it keeps a solver's
/// iterates out of that space. It borrows both arguments.
template <typename Operator, typename Number>
class Projected
{
public:
  using Vector = DeviceVector<Number>;

  Projected(const Operator &inner, const NullSpace<Number> &space) : op(inner), null_space(space) {}

  /// Projects, applies the operator, and projects again.
  /// @{
  void vmult(Vector &dst, const Vector &src) const
  {
    projected_src.reinit(src, true);
    null_space.project(projected_src, src);
    op.vmult(dst, projected_src);
    null_space.project(dst);
  }

  void vmult(DistributedVector<Number> &dst, const DistributedVector<Number> &src) const
    requires requires(const Operator &inner) { inner.vmult(dst, src); }
  {
    projected_with_ghosts.reinit(src, true);
    null_space.project(projected_with_ghosts.owned(), src.owned());
    op.vmult(dst, projected_with_ghosts);
    null_space.project(dst);
  }
  /// @}

  Communicator get_mpi_communicator() const { return communicator_of(op); }
  bool is_replayable() const { return fela::is_replayable(op); }
  static constexpr bool works_on_owned_entries = fela::works_on_owned_entries<Operator>;

private:
  const Operator &op;
  const NullSpace<Number> &null_space;
  mutable Vector projected_src;
  mutable DistributedVector<Number> projected_with_ghosts;
};
} // namespace fela
