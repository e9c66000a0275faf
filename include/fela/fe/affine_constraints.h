#pragma once

#include <fela/fe/dof_handler.h>
#include <fela/lac/sparse_matrix.h>

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace fela
{
/// Constraints x_i = Σ c_ij x_j + g_i on some unknowns: boundary values, periodicity, hanging nodes. Add them
/// in any order and call close(). Together they read x = C x + g, where C is the identity on free unknowns.
///
/// A system A x = b becomes Cᵀ A C x = Cᵀ (b - A g), which is symmetric if A is. A constrained row keeps the
/// magnitude of its diagonal entry and a right-hand side of zero; distribute() completes the solution.
///
/// Across ranks, unknowns have their global numbers, and any rank may add any constraint; if several add one
/// for the same unknown, its owner's or else the lowest rank's holds. A DeviceVector holds local values.
/// close(), distribute() and condense() are collective.
class AffineConstraints
{
public:
  using Vector = DeviceVector<double>;
  using Matrix = CUDAWrappers::SparseMatrix<double>;
  using Entries = std::vector<std::pair<Offset, double>>;

  /// One constraint: its pairs (j, c_ij), and g_i.
  struct Line
  {
    Entries entries;
    double inhomogeneity = 0;
  };
  using Lines = std::map<Offset, Line>;

  /// What close() makes, on the device. It never changes. Arrays have an entry for each local unknown.
  struct Closed
  {
    std::shared_ptr<const Partitioner> partitioner;
    Buffer<std::uint8_t> is_constrained;
    Vector inhomogeneities; ///< g

    /// The local unknowns and those that they refer to. On one process it is `partitioner`.
    std::shared_ptr<const Partitioner> reach;
    Buffer<std::uint8_t> is_constrained_in_reach;

    /// C, from `reach` to the local unknowns, with each unknown's own entry stored; 0 × 0 if not
    /// has_entries().
    Matrix weights;

    /// @name Of all ranks
    /// @{
    std::size_t n_constraints = 0;
    bool is_homogeneous = true;
    bool refers_to_others = false;
    bool has_entries() const { return refers_to_others; }
    /// @}

    void set_zero(Vector &x) const; ///< Of the constrained entries.
    void expand(Vector &x) const;   ///< x = C x, from the owned entries.
    void condense(Vector &b) const; ///< b = Cᵀ b, with the ghosts added to their owners and zeroed.
  };

  /// No constraints yet. A plain number of unknowns means one process.
  /// @{
  explicit AffineConstraints(std::size_t n_dofs, const Executor &executor = default_executor());
  explicit AffineConstraints(const DoFHandler &dofs) : AffineConstraints(dofs.partitioner()) {}
  explicit AffineConstraints(std::shared_ptr<const Partitioner> unknowns);
  /// @}

  /// @name One constraint at a time, on the host. These take precedence over prescribe().
  /// @{
  /// The whole constraint at once. Throws InvalidInput if the unknown has one.
  void add_constraint(Offset dof, const Entries &entries, double inhomogeneity = 0);
  /// Constrains an unknown to zero, until the next two functions add to that.
  void add_line(Offset dof);
  /// Adds the term `weight` x_other. A repeat with the same weight is ignored.
  void add_entry(Offset dof, Offset other, double weight);
  void set_inhomogeneity(Offset dof, double value); ///< Sets g_i.
  /// Whether this rank has added a constraint for the unknown.
  bool has_line(Offset dof) const { return lines.contains(dof); }
  /// @}

  /// Fixes each flagged unknown at its entry of `values`, unless an earlier call fixed it. Of the local
  /// unknowns, only the owned ones count.
  void prescribe(const Buffer<std::uint8_t> &flags, const Vector &values);

  /// Resolves chains, so that every constraint refers to free unknowns only. A cycle is an error.
  void close();

  const std::shared_ptr<const Partitioner> &partitioner() const { return layout; }
  types::global_dof_index n_dofs() const { return layout->size(); }      ///< Of all ranks.
  std::size_t n_local_dofs() const { return layout->n_local_indices(); } ///< With the ghosts.
  const Executor &executor() const { return layout->executor(); }

  /// @name After close()
  /// @{
  const std::shared_ptr<const Closed> &closed() const;
  std::size_t n_constraints() const { return closed()->n_constraints; }

  /// For a local unknown. Waits.
  bool is_constrained(Offset dof) const
  {
    return closed()->is_constrained.read(layout->global_to_local(dof)) != 0;
  }

  /// Sets the constrained entries from the free ones, and the ghosts from their owners.
  void distribute(Vector &x) const;
  void distribute(DistributedVector<double> &x) const;

  /// Zeroes the constrained entries.
  void set_zero(Vector &x) const { closed()->set_zero(x); }
  void set_zero(DistributedVector<double> &x) const;

  /// b = Cᵀ b. A distributed vector must have been compressed.
  void condense(Vector &b) const { closed()->condense(b); }
  void condense(DistributedVector<double> &b) const;

  /// Eliminates the constraints from a system that was assembled without them, on one process.
  void condense(Matrix &A, Vector &b) const;
  /// @}

private:
  void require_open() const;
  void require_unknown(Offset dof) const;
  Line &line_of(Offset dof);

  std::shared_ptr<const Partitioner> layout;
  Lines lines;
  Buffer<std::uint8_t> is_prescribed;
  Vector prescribed_values;
  std::shared_ptr<const Closed> result;
};
} // namespace fela
