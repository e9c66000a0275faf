#pragma once

namespace fela
{
/// No preconditioning. Solvers recognise it and skip the copy.
class PreconditionIdentity
{
public:
  /// There is nothing to choose.
  struct AdditionalData
  {};

  /// Does nothing.
  template <typename Matrix>
  void initialize(const Matrix &, const AdditionalData & = {})
  {}

  /// dst = src.
  /// @{
  template <typename VectorType>
  void vmult(VectorType &dst, const VectorType &src) const
  {
    dst = src;
  }

  template <typename VectorType>
  void Tvmult(VectorType &dst, const VectorType &src) const
  {
    dst = src;
  }
  /// @}

  static constexpr bool is_identity = true;
  static constexpr bool is_replayable() { return true; }
  static constexpr bool works_on_owned_entries = true;
};
} // namespace fela
