#include "fe/elimination.h"
#include "fe/incidence.h"

#include <fela/lac/rows.h>

#include <cmath>

namespace fela
{
namespace
{
using Closed = AffineConstraints::Closed;
using Matrix = AffineConstraints::Matrix;
using Vector = AffineConstraints::Vector;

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

struct ImposeLine
{
  std::uint8_t *is_constrained;
  double *inhomogeneities;

  FELA_HOST_DEVICE void operator()(Index dof, double inhomogeneity) const
  {
    is_constrained[dof] = 1;
    inhomogeneities[dof] = inhomogeneity;
  }
};

struct WriteDiagonal
{
  const std::uint8_t *is_constrained;
  Index *rows;
  Index *columns;
  double *weights;

  FELA_HOST_DEVICE void operator()(std::size_t dof) const
  {
    rows[dof] = columns[dof] = static_cast<Index>(dof);
    weights[dof] = is_constrained[dof] != 0 ? 0 : 1;
  }
};

struct Count
{
  FELA_HOST_DEVICE Offset operator()(std::uint8_t flag) const { return flag; }
};

struct ZeroIfFlagged
{
  FELA_HOST_DEVICE void operator()(double &x, std::uint8_t flag) const { x = flag != 0 ? 0 : x; }
};

struct RefersToConstrained
{
  CsrView<double> weights;
  const std::uint8_t *is_constrained;

  FELA_HOST_DEVICE bool operator()(std::size_t dof) const
  {
    for (Offset k = weights.begin(dof); k < weights.end(dof); ++k)
      if (is_constrained[weights.columns[k]] != 0 && weights.values[k] != 0)
        return true;
    return false;
  }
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

/// The entries of all lines, as triplets.
struct LineEntries
{
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<double> weights;
};

template <typename T>
Buffer<T> after_gap(std::size_t gap, const std::vector<T> &values, const Executor &executor)
{
  Buffer<T> buffer(gap + values.size(), executor);
  executor.upload(buffer.data() + gap, values.data(), values.size() * sizeof(T));
  return buffer;
}

Matrix weight_matrix(const Buffer<std::uint8_t> &is_constrained, const LineEntries &entries)
{
  const Executor &executor = is_constrained.executor();
  const std::size_t n = is_constrained.size();
  auto rows = after_gap(n, entries.rows, executor), columns = after_gap(n, entries.columns, executor);
  auto weights = after_gap(n, entries.weights, executor);
  parallel_for(executor, n,
               WriteDiagonal{is_constrained.data(), rows.data(), columns.data(), weights.data()});
  return Matrix::from_triplets(n, n, rows, columns, weights, executor);
}

/// Puts x = C x + g into itself until it refers to free unknowns only. Each round halves every chain.
void resolve_chains(Closed &closed, std::size_t longest_chain)
{
  Matrix &C = closed.weights;
  for (std::size_t reach = 1;; reach *= 2)
  {
    const Buffer<Index> unresolved = internal::positions_where(
        C.executor(), C.m(), RefersToConstrained{C.csr().view(), closed.is_constrained.data()});
    if (unresolved.empty())
      return;
    if (reach >= longest_chain)
      throw InvalidInput(concatenate("the constraint on unknown ", unresolved.read(), " leads into a cycle"));
    C.vmult_add(closed.inhomogeneities, Vector(closed.inhomogeneities));
    const BlockCsr factor = internal::as_scalar_blocks(C);
    BlockCsr square = multiply_values(factor, factor, multiply_patterns(*factor.pattern, *factor.pattern, 1));
    C = Matrix({square.pattern, std::move(square.values)});
  }
}
} // namespace

AffineConstraints::AffineConstraints(std::size_t n_dofs, const Executor &executor)
    : n_unknowns(n_dofs), home(executor)
{
  require(n_dofs <= max_rows, n_dofs, " unknowns exceed the limit of ", max_rows);
  is_prescribed = Buffer<std::uint8_t>::zeros(n_dofs, executor);
  prescribed_values = Vector(n_dofs, executor);
}

void AffineConstraints::require_open() const
{
  require(result == nullptr, "the constraints are closed, and can no longer change");
}

void AffineConstraints::require_unknown(Index dof) const
{
  require(dof >= 0 && static_cast<std::size_t>(dof) < n_dofs(), "a constraint names unknown ", dof,
          ", but there are ", n_dofs());
}

auto AffineConstraints::line_of(Index dof) -> Line &
{
  require_open();
  require(has_line(dof), "unknown ", dof, " has no constraint to add to: call add_line() first");
  return lines.at(dof);
}

void AffineConstraints::add_constraint(Index dof, const Entries &entries, double inhomogeneity)
{
  require(!has_line(dof), "unknown ", dof, " is constrained already");
  for (const auto &entry : entries)
    require_unknown(entry.first);
  add_line(dof);
  line_of(dof) = {entries, inhomogeneity};
}

void AffineConstraints::add_line(Index dof)
{
  require_open();
  require_unknown(dof);
  lines.try_emplace(dof);
}

void AffineConstraints::add_entry(Index dof, Index other, double weight)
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

void AffineConstraints::set_inhomogeneity(Index dof, double value)
{
  line_of(dof).inhomogeneity = value;
}

void AffineConstraints::prescribe(const Buffer<std::uint8_t> &flags, const Vector &values)
{
  require_open();
  require(flags.size() == n_dofs(), "there are ", flags.size(), " flags for ", n_dofs(), " unknowns");
  require_same_executor(flags.executor(), home);
  values.require_layout(n_dofs(), home, "the vector of prescribed values");
  parallel_for(
      home, n_dofs(),
      entrywise(Prescribe{}, is_prescribed.data(), prescribed_values.data(), flags.data(), values.data()));
}

void AffineConstraints::close()
{
  if (result != nullptr)
    return;
  std::vector<Index> dofs;
  std::vector<double> inhomogeneities;
  LineEntries entries;
  for (const auto &[dof, line] : lines)
  {
    dofs.push_back(dof);
    inhomogeneities.push_back(line.inhomogeneity);
    for (const auto &[other, weight] : line.entries)
    {
      entries.rows.push_back(dof);
      entries.columns.push_back(other);
      entries.weights.push_back(weight);
    }
  }

  Closed closing{is_prescribed.clone(), prescribed_values, {}};
  const Buffer<Index> device_dofs(dofs, home);
  const Buffer<double> device_inhomogeneities(inhomogeneities, home);
  parallel_for(home, dofs.size(),
               entrywise(ImposeLine{closing.is_constrained.data(), closing.inhomogeneities.data()},
                         device_dofs.data(), device_inhomogeneities.data()));
  if (!entries.rows.empty())
  {
    closing.weights = weight_matrix(closing.is_constrained, entries);
    resolve_chains(closing, lines.size() + 1);
  }
  closing.n_constraints =
      parallel_reduce(home, n_dofs(), entrywise(Count{}, closing.is_constrained.const_data()), Sum<Offset>{});
  closing.is_homogeneous = closing.inhomogeneities.all_zero();
  result = std::make_shared<const Closed>(std::move(closing));
  is_prescribed = {};
  prescribed_values = Vector();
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

void Closed::condense(Vector &b) const
{
  if (has_entries())
    weights.Tvmult(b, Vector(b));
  set_zero(b);
}

void Closed::expand(Vector &x) const
{
  set_zero(x);
  if (has_entries())
    weights.vmult(x, Vector(x));
}

void AffineConstraints::distribute(Vector &x) const
{
  closed()->expand(x);
  x += result->inhomogeneities;
}

void AffineConstraints::condense(Matrix &A, Vector &b) const
{
  require(A.m() == n_dofs() && A.n() == n_dofs(), "a matrix of ", A.m(), " x ", A.n(),
          " does not fit constraints on ", n_dofs(), " unknowns");
  require_same_executor(A.executor(), home);
  b.require_layout(n_dofs(), home, "the right-hand side");
  const CsrMatrix<double> &given = A.csr();
  const Buffer<Index> lacking =
      internal::positions_where(home, n_dofs(), LacksDiagonal{given.view(), closed()->is_constrained.data()});
  if (!lacking.empty())
    throw InvalidInput(concatenate("the constrained row ", lacking.read(), " has no diagonal entry"));

  const internal::Elimination elimination(given.pattern, closed(), nullptr);
  Buffer<double> values(elimination.pattern()->n_entries(), home);
  elimination.apply([&](Buffer<double> &copy) { home.copy(copy.data(), given.values.data(), copy.bytes()); },
                    values, &b);
  condense(b);
  A = Matrix({elimination.pattern(), std::move(values)});
}
} // namespace fela
