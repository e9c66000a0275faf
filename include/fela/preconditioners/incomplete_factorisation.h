#pragma once

#include <fela/lac/write_entries.h>
#include <fela/preconditioners/by_rank.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace fela
{
namespace Utilities::CUDA
{
class Handle;
}

/// The order in which an incomplete factorisation eliminates the unknowns.
enum class EliminationOrder : std::uint8_t
{
  natural,    ///< As the matrix numbers them, like deal.II. It usually needs the fewest steps.
  multicolour ///< By the colours of a seeded colouring. On a GPU, each step is far quicker.
};

/// What PreconditionILU and PreconditionIC share: A ≈ L D U, with L and U in the pattern of A.
template <typename Number, bool is_cholesky>
class IncompleteFactorisation
{
public:
  using value_type = Number;
  using Vector = DeviceVector<Number>;
  using Matrix = CUDAWrappers::SparseMatrix<Number>;

  /// The order of elimination.
  struct AdditionalData
  {
    AdditionalData(EliminationOrder elimination_order = EliminationOrder::natural) : order(elimination_order)
    {}

    /// As in deal.II, where the flag does not change the result. Levels are always analysed.
    AdditionalData(bool /*use_level_analysis*/) : AdditionalData() {}

    EliminationOrder order;
  };

  IncompleteFactorisation() = default;
  /// Calls initialize().
  /// @{
  explicit IncompleteFactorisation(const Matrix &A, const AdditionalData &data = {}) { initialize(A, data); }
  explicit IncompleteFactorisation(const DistributedMatrix<Number> &A, const AdditionalData &data = {})
  {
    initialize(A, data);
  }
  /// @}

  /// As in deal.II. The handle is not needed.
  explicit IncompleteFactorisation(const Utilities::CUDA::Handle &) {}

  /// Factorises, and keeps no reference to the matrix. If a pivot fails, it enlarges the diagonal and tries
  /// again. Throws InvalidInput, naming the row, where that cannot help.
  void initialize(const Matrix &A, const AdditionalData &data = {});

  /// Each rank factorises the block of its own rows and columns, so applying the result needs no messages.
  void initialize(const DistributedMatrix<Number> &A, const AdditionalData &data = {})
  {
    internal::set_up_by_rank(A, [&](const Matrix &block) { initialize(block, data); });
  }

  /// Solves with the factors. `dst` may be `src`.
  template <typename VectorType>
  void vmult(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(dst, src, [&](auto &y, const auto &x) { solve(y, x, false); });
  }

  /// The same with their transposes, which the first call builds and keeps unless they are symmetric.
  template <typename VectorType>
  void Tvmult(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(dst, src, [&](auto &y, const auto &x) { solve(y, x, !is_cholesky); });
  }

  /// The fraction by which the diagonal was enlarged: 0 unless a pivot failed.
  double shift() const;

  /// The levels or colours: groups of rows that are solved at once, one group after another.
  std::size_t n_stages() const;

  /// The rows, stage after stage. Waits.
  std::vector<Index> elimination_sequence() const;

  std::size_t m() const; ///< This rank's rows.
  std::size_t n() const { return m(); }
  std::size_t memory_consumption() const; ///< In bytes.
  static constexpr bool is_replayable() { return true; }
  static constexpr bool works_on_owned_entries = true;

private:
  struct Storage;

  void solve(Vector &dst, const Vector &src, bool transposed) const;
  Storage &stored() const;

  std::shared_ptr<Storage> storage;
};
} // namespace fela
