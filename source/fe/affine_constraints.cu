#include "base/selection.h"
#include "fe/elimination.h"

#include <fela/fe/local_values.h>
#include <fela/lac/rows.h>

#include <cmath>

namespace fela
{
namespace
{
using Closed = AffineConstraints::Closed;

struct Prescribe
{
  FELA_HOST_DEVICE void operator()(std::uint8_t &is_prescribed, double &prescribed, std::uint8_t flag,
                                   double value) const
  {
    if (flag != 0 && is_prescribed == 0)
    {
      is_prescribed = 1;
      prescribed = value;
    }
  }
};

struct ZeroIfFlagged
{
  FELA_HOST_DEVICE void operator()(double &x, std::uint8_t flag) const { x = flag != 0 ? 0 : x; }
};

struct LacksDiagonal
{
  PatternView pattern;
  const std::uint8_t *is_constrained;

  FELA_HOST_DEVICE bool operator()(std::size_t row) const
  {
    return is_constrained[row] != 0 &&
           find_entry(pattern, static_cast<Index>(row), static_cast<Index>(row)) < 0;
  }
};

std::shared_ptr<const Partitioner> on_one_process(std::size_t n_dofs, const Executor &executor)
{
  require(n_dofs <= max_rows, n_dofs, " unknowns exceed the limit of ", max_rows);
  return std::make_shared<const Partitioner>(n_dofs, executor);
}

/// Has `change` work on a vector's local values.
void change_locally(const Closed &closed, DistributedVector<double> &x,
                    FunctionRef<void(DeviceVector<double> &)> change)
{
  DeviceVector<double> values = internal::local_values(x, *closed.partitioner, "the constrained vector");
  change(values);
  internal::assign_owned(x, values, closed.partitioner);
}
} // namespace

AffineConstraints::AffineConstraints(std::size_t n_dofs, const Executor &executor)
    : AffineConstraints(on_one_process(n_dofs, executor))
{}

AffineConstraints::AffineConstraints(std::shared_ptr<const Partitioner> unknowns)
    : layout(std::move(unknowns))
{
  require(layout != nullptr, "the constraints' partitioner is null");
  is_prescribed = Buffer<std::uint8_t>::zeros(n_local_dofs(), executor());
  prescribed_values = Vector(n_local_dofs(), executor());
}

void AffineConstraints::require_open() const
{
  require(result == nullptr, "the constraints are closed, and can no longer change");
}

void AffineConstraints::require_unknown(Offset dof) const
{
  require(dof >= 0 && static_cast<std::size_t>(dof) < n_dofs(), "a constraint names unknown ", dof,
          ", but there are ", n_dofs());
}

auto AffineConstraints::line_of(Offset dof) -> Line &
{
  require_open();
  require(has_line(dof), "unknown ", dof, " has no constraint to add to: call add_line() first");
  return lines.at(dof);
}

void AffineConstraints::add_constraint(Offset dof, const Entries &entries, double inhomogeneity)
{
  require(!has_line(dof), "unknown ", dof, " is constrained already");
  for (const auto &entry : entries)
    require_unknown(entry.first);
  add_line(dof);
  line_of(dof) = {entries, inhomogeneity};
}

void AffineConstraints::add_line(Offset dof)
{
  require_open();
  require_unknown(dof);
  lines.try_emplace(dof);
}

void AffineConstraints::add_entry(Offset dof, Offset other, double weight)
{
  require_unknown(other);
  Entries &entries = line_of(dof).entries;
  // Loops over cells meet a hanging node more than once, so a repeat is not a second term.
  for (const auto &[known, known_weight] : entries)
    if (known == other)
      return require(std::abs(weight - known_weight) <= 1e-14 * std::abs(weight), "unknown ", dof,
                     " depends on ", other, " with the weight ", known_weight, " already, not ", weight);
  entries.emplace_back(other, weight);
}

void AffineConstraints::set_inhomogeneity(Offset dof, double value)
{
  line_of(dof).inhomogeneity = value;
}

void AffineConstraints::prescribe(const Buffer<std::uint8_t> &flags, const Vector &values)
{
  require_open();
  require(flags.size() == n_local_dofs(), "there are ", flags.size(), " flags for ", n_local_dofs(),
          " unknowns");
  require_same_executor(flags.executor(), executor());
  values.require_layout(n_local_dofs(), executor(), "the vector of prescribed values");
  parallel_for(
      executor(), n_local_dofs(),
      entrywise(Prescribe{}, is_prescribed.data(), prescribed_values.data(), flags.data(), values.data()));
}

const std::shared_ptr<const Closed> &AffineConstraints::closed() const
{
  require(result != nullptr, "the constraints must be closed first");
  return result;
}

void Closed::set_zero(Vector &x) const
{
  x.require_layout(is_constrained.size(), is_constrained.executor(), "the constrained vector");
  parallel_for(x.executor(), x.size(), entrywise(ZeroIfFlagged{}, x.data(), is_constrained.data()));
}

void Closed::expand(Vector &x) const
{
  internal::require_local_values(x, *partitioner, "the constrained vector");
  set_zero(x);
  if (has_entries())
    weights.vmult(x, Vector(internal::with_ghosts(x.const_data(), *reach)));
  else
    partitioner->update_ghosts(x.data());
}

void Closed::condense(Vector &b) const
{
  internal::require_local_values(b, *partitioner, "the constrained vector");
  if (has_entries())
  {
    Vector reached(reach->n_local_indices(), b.executor());
    weights.Tvmult(reached, b);
    reach->compress(VectorOperation::add, reached.data());
    b = 0;
    b.executor().copy(b.data(), reached.data(), reach->locally_owned_size() * sizeof(double));
  }
  else
    partitioner->compress(VectorOperation::add, b.data());
  set_zero(b);
}

void AffineConstraints::distribute(Vector &x) const
{
  closed()->expand(x);
  x += result->inhomogeneities;
}

void AffineConstraints::distribute(DistributedVector<double> &x) const
{
  change_locally(*closed(), x, [&](Vector &values) { distribute(values); });
  if (!x.has_ghost_elements())
    x.update_ghost_values();
}

void AffineConstraints::set_zero(DistributedVector<double> &x) const
{
  change_locally(*closed(), x, [&](Vector &values) { set_zero(values); });
}

void AffineConstraints::condense(DistributedVector<double> &b) const
{
  change_locally(*closed(), b, [&](Vector &values) {
    layout->compress(VectorOperation::insert, values.data());
    condense(values);
  });
}

void AffineConstraints::condense(Matrix &A, Vector &b) const
{
  require(layout->get_mpi_communicator().size() == 1,
          "across ranks, only an Assembler eliminates constraints from a matrix");
  require(A.m() == n_dofs() && A.n() == n_dofs(), "a matrix of ", A.m(), " x ", A.n(),
          " does not fit constraints on ", n_dofs(), " unknowns");
  require_same_executor(A.executor(), executor());
  b.require_layout(n_dofs(), executor(), "the right-hand side");
  const CsrMatrix<double> &given = A.csr();
  const Buffer<Index> lacking = internal::positions_where(
      executor(), n_dofs(), LacksDiagonal{given.view(), closed()->is_constrained.data()});
  if (!lacking.empty())
    throw InvalidInput(concatenate("the constrained row ", lacking.read(), " has no diagonal entry"));

  const internal::Elimination elimination(given.pattern, closed(), nullptr);
  Buffer<double> values(elimination.pattern()->n_entries(), executor());
  elimination.apply(
      [&](Buffer<double> &copy) { executor().copy(copy.data(), given.values.data(), copy.bytes()); }, values,
      &b);
  condense(b);
  A = Matrix({elimination.pattern(), std::move(values)});
}
} // namespace fela
