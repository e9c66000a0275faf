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
class AffineConstraints
{
public:
  using Vector = DeviceVector<double>;
  using Matrix = CUDAWrappers::SparseMatrix<double>;
  using Entries = std::vector<std::pair<Index, double>>;

  /// What close() makes, on the device. It never changes.
  struct Closed
  {
    Buffer<std::uint8_t> is_constrained;
    Vector inhomogeneities; ///< g
    Matrix weights;         ///< C with every diagonal entry stored; 0 × 0 if no constraint has entries.
    std::size_t n_constraints = 0;
    bool is_homogeneous = true;

    bool has_entries() const { return weights.m() > 0; }
    void set_zero(Vector &x) const;
    void expand(Vector &x) const;   ///< x = C x
    void condense(Vector &b) const; ///< b = Cᵀ b
  };

  explicit AffineConstraints(std::size_t n_dofs, const Executor &executor = default_executor());
  explicit AffineConstraints(const DoFHandler &dofs) : AffineConstraints(dofs.n_dofs(), dofs.executor()) {}

  /// @name One constraint at a time, on the host. These take precedence over prescribe().
  /// @{
  void add_constraint(Index dof, const Entries &entries, double inhomogeneity = 0);
  void add_line(Index dof);
  void add_entry(Index dof, Index other, double weight);
  void set_inhomogeneity(Index dof, double value);
  bool has_line(Index dof) const { return lines.contains(dof); }
  /// @}

  /// Fixes each flagged unknown at its entry of `values`, unless an earlier call fixed it.
  void prescribe(const Buffer<std::uint8_t> &flags, const Vector &values);

  /// Resolves chains, so that every constraint refers to free unknowns only. A cycle is an error.
  void close();

  std::size_t n_dofs() const { return n_unknowns; }
  const Executor &executor() const { return home; }

  /// @name After close()
  /// @{
  const std::shared_ptr<const Closed> &closed() const;
  std::size_t n_constraints() const { return closed()->n_constraints; }

  /// Waits.
  bool is_constrained(Index dof) const { return closed()->is_constrained.read(dof) != 0; }

  /// Sets the constrained entries from the free ones.
  void distribute(Vector &x) const;
  void set_zero(Vector &x) const { closed()->set_zero(x); }

  /// b = Cᵀ b.
  void condense(Vector &b) const { closed()->condense(b); }

  /// Eliminates the constraints from a system that was assembled without them.
  void condense(Matrix &A, Vector &b) const;
  /// @}

private:
  struct Line
  {
    Entries entries;
    double inhomogeneity = 0;
  };

  void require_open() const;
  void require_unknown(Index dof) const;
  Line &line_of(Index dof);

  std::size_t n_unknowns;
  Executor home;
  std::map<Index, Line> lines;
  Buffer<std::uint8_t> is_prescribed;
  Vector prescribed_values;
  std::shared_ptr<const Closed> result;
};
} // namespace fela
