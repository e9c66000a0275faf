#pragma once

#include "driver/renumbering.h"

#include <fela/driver/inspection.h>
#include <fela/driver/settings.h>
#include <fela/solvers/null_space.h>

#include <optional>

namespace fela::internal
{
/// The user's matrix with what is known about it, and the matrix that methods work on: the same one, or a
/// renumbered copy. One process is the case with no ghosts, and vectors are the entries that a rank owns.
template <typename Number>
class System
{
public:
  using Matrix = DistributedMatrix<Number>;
  using Vector = DeviceVector<Number>;

  System(const Matrix &A, SolverSettings<Number> user_settings);

  /// If it throws InvalidInput, nothing has changed.
  void update(const Matrix &A);

  const MatrixFacts &facts() const { return inspection.facts; }
  const Communicator &ranks() const { return matrix.get_mpi_communicator(); }
  std::size_t n_owned() const { return matrix.local().m(); }
  const Matrix &working_matrix() const { return order ? renumbered : matrix; }
  Vector in_working_order(const Vector &v) const { return order ? order->unknowns.apply(v) : v; }
  std::vector<Vector> in_working_order(const std::vector<Vector> &vectors) const;
  Vector working_coordinates() const;

  /// What the renumbered copy leaves of the memory budget.
  std::size_t memory_left() const;

  void announce(const char *activity, const char *name = "") const;

  SolverSettings<Number> settings;
  Matrix matrix;
  Inspection<Number> inspection;
  NullSpace<Number> null_space;
  std::optional<Renumbering> order;

private:
  std::size_t n_nodes() const { return n_owned() / facts().block_size; }
  void check_settings() const;
  bool renumbering_may_pay() const;
  void renumber();

  Matrix renumbered;
};
} // namespace fela::internal
