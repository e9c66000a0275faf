#pragma once

#include <fela/base/communicator.h>
#include <fela/lac/sparse_matrix.h>
#include <fela/lac/vector.h>

#include <concepts>
#include <functional>
#include <type_traits>

namespace fela
{
/// How solvers, which work on one contiguous device vector, see a vector type. Specialise it for a type that
/// arranges such a vector in its own way.
template <typename VectorType>
struct VectorAccess
{
  using Flat = DeviceVector<typename VectorType::value_type>;

  /// All entries as one device vector, without a copy.
  static Flat &flat(VectorType &v) { return v; }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a view of `v`, as in every specialisation.
  static const Flat &flat(const VectorType &v) { return v; }

  /// The entries of `v`, arranged like `model`, without a copy.
  static VectorType &arranged_like(const VectorType & /*model*/, Flat &v) { return v; }
};

/// Whether an operator has declared, with `bool is_replayable() const`, that its vmult only queues work on
/// the vectors' executor, the same at every call, and after its first call neither waits nor allocates.
template <typename Operator>
bool is_replayable(const Operator &op)
{
  if constexpr (requires { op.is_replayable(); })
    return op.is_replayable();
  else
    return false;
}

/// Whether an operator has declared, with a constant of this name, that its vmult also takes the owned
/// entries of distributed vectors, as DeviceVectors. Solvers then copy nothing for it.
template <typename Operator>
inline constexpr bool works_on_owned_entries = requires { requires Operator::works_on_owned_entries; };

/// The ranks that share an operator: one process, unless it has `get_mpi_communicator()`.
template <typename Operator>
Communicator communicator_of(const Operator &op)
{
  if constexpr (requires {
                  requires std::same_as<std::remove_cvref_t<decltype(op.get_mpi_communicator())>,
                                        Communicator>;
                })
    return op.get_mpi_communicator();
  else
    return {};
}

namespace internal
{
/// For an operator that exchanges ghosts. A distributed vector with other owners may still have the right
/// size on some ranks, which would wait for those that refuse it. This refuses it on all, and needs no
/// message.
template <typename Owners, typename VectorType>
void require_shared_alike(const Owners &owners, const VectorType &v)
{
  if constexpr (requires { v.require_owners(owners, ""); })
    if (owners.get_mpi_communicator().size() > 1)
      v.require_owners(owners, "the vector");
}
} // namespace internal

/// A borrowed matrix or preconditioner of any type, with what a solver can exploit about it. Through it the
/// solvers are compiled once, inside the library, and yet fuse their kernels with the operators they know.
template <typename Number>
struct OperatorRef
{
  using Vector = DeviceVector<Number>;

  /// `model` is a vector of the type that `op.vmult` takes.
  template <typename Operator, typename VectorType>
  OperatorRef(const Operator &op, const VectorType &model)
      : vmult(flat_vmult(op, model)), replayable(is_replayable(op))
  {
    if constexpr (requires { VectorAccess<VectorType>::communicator(model); })
      communicator = VectorAccess<VectorType>::communicator(model);
    else if constexpr (works_on_owned_entries<Operator>)
      communicator = communicator_of(op);
    replayable = replayable && communicator.size() == 1;

    if constexpr (std::is_same_v<Operator, CUDAWrappers::SparseMatrix<Number>>)
      matrix = communicator.size() == 1 ? &op : nullptr;
    else if constexpr (requires { matrix = op.whole(); })
      matrix = op.whole();
    else if constexpr (requires {
                         { op.pointwise_factors() } -> std::same_as<const Vector &>;
                       })
      factors = &op.pointwise_factors();
    else if constexpr (requires { Operator::is_identity; })
      is_identity = Operator::is_identity;
  }

  std::function<void(Vector &, const Vector &)> vmult;
  bool replayable;

  /// The ranks that share the vectors, of which `vmult` sees the owned entries.
  Communicator communicator;

  /// The operator is this matrix. At most one of `matrix`, `factors` and `is_identity` is set.
  const CUDAWrappers::SparseMatrix<Number> *matrix = nullptr;
  const Vector *factors = nullptr; ///< The operator multiplies entry by entry with these.
  bool is_identity = false;

private:
  template <typename Operator, typename VectorType>
  static std::function<void(Vector &, const Vector &)> flat_vmult(const Operator &op, const VectorType &model)
  {
    using Access = VectorAccess<VectorType>;
    if constexpr (requires { Access::flat_vmult(op, model); })
      return Access::flat_vmult(op, model);
    else
      return [&op, &model](Vector &dst, const Vector &src) {
        auto &&arranged_dst = Access::arranged_like(model, dst);
        const auto &arranged_src = Access::arranged_like(model, const_cast<Vector &>(src));
        op.vmult(arranged_dst, arranged_src);
        require(Access::flat(arranged_dst).data() == dst.data(), "vmult must not swap its result away");
      };
  }
};
} // namespace fela
