#pragma once

#include <fela/lac/write_entries.h>
#include <fela/matrix_free/operator.h>

#include <iosfwd>
#include <vector>

namespace fela
{
namespace matrix_free
{
/// The AdditionalData of PreconditionMG.
struct MultigridData
{
  /// Products in each smoothing, before and after the coarse correction.
  unsigned smoothing_degree = 3;

  /// A refined mesh is coarsened until it has no more unknowns than this.
  std::size_t coarse_size = 20000;
};

/// The size of one level, on all ranks together.
struct LevelFacts
{
  int degree;
  types::global_dof_index n_cells;
  types::global_dof_index n_dofs;
};

struct Hierarchy;
} // namespace matrix_free

/// Multigrid for a symmetric positive definite matrix-free operator. Its levels go down in degree, then down
/// through the meshes that this one was refined from; the last is assembled and given to algebraic multigrid.
/// It works in float, and is a fixed symmetric operator that suits plain CG. It keeps no reference to the
/// operator, and one thread at a time may apply it.
template <typename Number = double>
class PreconditionMG
{
public:
  using value_type = Number;
  using AdditionalData = matrix_free::MultigridData;

  PreconditionMG();
  /// Calls initialize().
  explicit PreconditionMG(const MatrixFreeOperator<Number> &A, const AdditionalData &data = {});
  PreconditionMG(PreconditionMG &&) noexcept;
  PreconditionMG &operator=(PreconditionMG &&) noexcept;
  ~PreconditionMG();

  /// Collective. Throws InvalidInput, naming the row, for a diagonal entry that is not positive.
  void initialize(const MatrixFreeOperator<Number> &A, const AdditionalData &data = {});

  /// One V-cycle from a zero start.
  template <typename VectorType>
  void vmult(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(owners(), dst, src, [&](auto &y, const auto &x) { apply(y, x); });
  }

  /// The same, since the cycle is symmetric.
  template <typename VectorType>
  void Tvmult(VectorType &dst, const VectorType &src) const
  {
    vmult(dst, src);
  }

  types::global_dof_index m() const { return levels().front().n_dofs; }
  types::global_dof_index n() const { return m(); }

  /// Which rank owns which entries of its vectors.
  const Partitioner &owners() const;

  /// The finest first.
  const std::vector<matrix_free::LevelFacts> &levels() const;

  /// In bytes on this rank, without what is shared with the operator.
  std::size_t memory_consumption() const;

  /// A table of the levels.
  void print(std::ostream &out) const;

  bool is_replayable() const;
  static constexpr bool works_on_owned_entries = true;

private:
  matrix_free::Hierarchy &initialised() const;
  void apply(DeviceVector<Number> &dst, const DeviceVector<Number> &src) const;

  std::unique_ptr<matrix_free::Hierarchy> hierarchy;
};
} // namespace fela
