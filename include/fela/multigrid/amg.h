#pragma once

#include <fela/lac/distributed/sparse_matrix.h>
#include <fela/lac/sparse_matrix.h>
#include <fela/lac/write_entries.h>

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <vector>

namespace fela
{
/// The levels of a PreconditionAMG, on all ranks together.
struct AMGStatistics
{
  /// Of the cycle: a finest matrix in half precision with float below it, all float, or all double.
  enum class Precision : std::uint8_t
  {
    half,
    single,
    full
  };

  /// One level; the finest comes first.
  struct Level
  {
    std::size_t rows;
    std::size_t entries;
    std::size_t prolongation_entries; ///< From this level to the finer one.
    std::size_t smoothing_steps;      ///< 0 on a level that is solved exactly.
    std::size_t ranks = 1;            ///< That own rows of it.
  };

  /// All levels' entries over those of the finest.
  double operator_complexity() const;
  /// The same for rows.
  double grid_complexity() const;

  std::vector<Level> levels;
  Precision precision = Precision::half;
};

/// Algebraic multigrid by smoothed aggregation, set up and applied on the matrix's executor. One application
/// is one V-cycle: a fixed linear operator, symmetric and definite if the matrix is, that suits any Krylov
/// method. It works in as low a precision as the matrix allows, keeps no reference to the matrix, and has
/// work vectors of its own, so one thread at a time may apply it.
///
/// With a distributed matrix, set-up, update and application are collective, and bad input on one rank throws
/// on all. Each rank must own whole nodes, and gives the coordinates and modes of those alone.
template <typename Number = double>
class PreconditionAMG
{
public:
  using value_type = Number;
  using Vector = DeviceVector<Number>;
  using Matrix = CUDAWrappers::SparseMatrix<Number>;

  /// What multigrid cannot tell from the matrix. A scalar, symmetric problem needs none of it.
  struct AdditionalData
  {
    /// The unknowns of a node, which are neighbours in the numbering.
    unsigned block_size = 1;

    /// Two or three for each node in turn. With as many unknowns to a node, the rigid-body modes are used.
    Vector coordinates = {};

    /// Replaces the default of a constant for each component, and the rigid-body modes.
    std::vector<Vector> near_null_space = {};

    /// False for convection; then use BiCGStab or GMRES. The set-up does not check.
    bool symmetric = true;

    /// Double precision throughout, and smoothers that rest on no estimate. It is about half as fast.
    bool full_precision = false;
  };

  static constexpr std::size_t most_modes = 64; ///< The limit on `near_null_space`.

  PreconditionAMG();
  /// Calls initialize().
  /// @{
  explicit PreconditionAMG(const Matrix &A, const AdditionalData &data = {});
  explicit PreconditionAMG(const DistributedMatrix<Number> &A, const AdditionalData &data = {});
  /// @}
  PreconditionAMG(PreconditionAMG &&) noexcept;
  PreconditionAMG &operator=(PreconditionAMG &&) noexcept;
  ~PreconditionAMG();

  /// Builds the levels. Throws InvalidInput for data that does not fit the matrix, and naming the row for a
  /// zero on the diagonal.
  /// @{
  void initialize(const Matrix &A, const AdditionalData &data = {});
  void initialize(const DistributedMatrix<Number> &A, const AdditionalData &data = {});
  /// @}

  /// For new values in the same pattern. It keeps the transfers and recomputes every level's matrix and
  /// smoother, so call initialize() again once the values have changed enough to cost steps.
  /// @{
  void update(const Matrix &A);
  void update(const DistributedMatrix<Number> &A);
  /// @}

  /// One V-cycle from a zero start. Across ranks, a DeviceVector stands for the rank's own entries.
  template <typename VectorType>
  void vmult(VectorType &dst, const VectorType &src) const
  {
    internal::apply_to_entries(owners(), dst, src, [&](auto &y, const auto &x) { apply(y, x); });
  }

  /// The same, for a symmetric matrix only.
  template <typename VectorType>
  void Tvmult(VectorType &dst, const VectorType &src) const
  {
    require_symmetry();
    vmult(dst, src);
  }

  std::size_t m() const;
  std::size_t n() const { return m(); }
  const AMGStatistics &statistics() const;

  /// This rank's, in bytes, without what is shared with the matrix.
  std::size_t memory_consumption() const;

  /// A table of the levels, then the complexities, precision and memory.
  void print(std::ostream &out) const;

  /// Which rank owns which entries of its vectors.
  const Partitioner &owners() const;

  Communicator get_mpi_communicator() const;
  bool is_replayable() const { return get_mpi_communicator().size() == 1; }
  static constexpr bool works_on_owned_entries = true;

private:
  struct State;

  void set_up(const Matrix &rows, const std::shared_ptr<const Partitioner> &columns,
              const AdditionalData &data);
  void recompute(const Matrix &rows, const Partitioner &columns);
  State &initialised() const;
  void apply(Vector &dst, const Vector &src) const;
  void require_symmetry() const;

  std::unique_ptr<State> state;
};
} // namespace fela
