#include "base/selection.h"
#include "fe/constraint_exchange.h"
#include "fe/elimination.h"

#include <fela/fe/local_values.h>

#include <numeric>

// close() first gathers all that a rank's unknowns depend on. Within that reach, it works as one process
// does.

namespace fela
{
namespace
{
using Closed = AffineConstraints::Closed;
using Matrix = AffineConstraints::Matrix;
using Vector = AffineConstraints::Vector;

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

Matrix product(const Matrix &A, const Matrix &B)
{
  const BlockCsr left = internal::as_scalar_blocks(A), right = internal::as_scalar_blocks(B);
  BlockCsr result = multiply_values(left, right, multiply_patterns(*left.pattern, *right.pattern, 1));
  return Matrix({result.pattern, std::move(result.values)});
}

/// Puts x = C x + g into itself until it refers to free unknowns only. Each round halves every chain.
void resolve_chains(Closed &closed, std::size_t longest_chain)
{
  Matrix &C = closed.weights;
  for (std::size_t length = 1;; length *= 2)
  {
    const Buffer<Index> unresolved = internal::positions_where(
        C.executor(), C.m(), RefersToConstrained{C.csr().view(), closed.is_constrained.data()});
    if (unresolved.empty())
      return;
    if (length >= longest_chain)
      throw InvalidInput(concatenate("the constraint on unknown ",
                                     closed.reach->local_to_global(unresolved.read()),
                                     " leads into a cycle"));
    C.vmult_add(closed.inhomogeneities, Vector(closed.inhomogeneities));
    C = product(C, C);
  }
}

/// Overrides the prescribed values with the lines' inhomogeneities, and returns their entries.
LineEntries impose(const AffineConstraints::Lines &lines, Closed &closed)
{
  std::vector<Index> dofs;
  std::vector<double> inhomogeneities;
  LineEntries entries;
  for (const auto &[dof, line] : lines)
  {
    dofs.push_back(closed.reach->global_to_local(dof));
    inhomogeneities.push_back(line.inhomogeneity);
    for (const auto &[other, weight] : line.entries)
    {
      entries.rows.push_back(dofs.back());
      entries.columns.push_back(closed.reach->global_to_local(other));
      entries.weights.push_back(weight);
    }
  }

  const Executor &executor = closed.reach->executor();
  const Buffer<Index> device_dofs(dofs, executor);
  const Buffer<double> device_inhomogeneities(inhomogeneities, executor);
  parallel_for(executor, dofs.size(),
               entrywise(ImposeLine{closed.is_constrained.data(), closed.inhomogeneities.data()},
                         device_dofs.data(), device_inhomogeneities.data()));
  return entries;
}

/// From a row for each unknown within reach to one for each local unknown.
void keep_local_rows(Closed &closed)
{
  const Partitioner &local = *closed.partitioner;
  closed.is_constrained = internal::with_ghosts(closed.is_constrained.const_data(), local);
  closed.inhomogeneities = Vector(internal::with_ghosts(closed.inhomogeneities.const_data(), local));

  std::vector<Index> rows(local.n_local_indices());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<Index> columns = rows;
  for (std::size_t i = local.locally_owned_size(); i < columns.size(); ++i)
    columns[i] = closed.reach->global_to_local(local.local_to_global(i));
  closed.weights = product(Matrix::from_triplets(rows.size(), closed.weights.m(), rows, columns,
                                                 std::vector(rows.size(), 1.0), local.executor()),
                           closed.weights);
}
} // namespace

void AffineConstraints::close()
{
  if (result != nullptr)
    return;
  const Communicator &communicator = layout->get_mpi_communicator();
  Closed closing;
  closing.partitioner = layout;
  closing.reach = internal::share_lines(lines, layout);
  closing.is_constrained = internal::with_ghosts(is_prescribed.const_data(), *closing.reach);
  closing.inhomogeneities = Vector(internal::with_ghosts(prescribed_values.const_data(), *closing.reach));

  const LineEntries entries = impose(lines, closing);
  closing.refers_to_others = communicator.any(!entries.rows.empty());
  if (closing.has_entries())
    communicator.fail_together([&] {
      closing.weights = weight_matrix(closing.is_constrained, entries);
      resolve_chains(closing, lines.size() + 1);
    });
  closing.is_constrained_in_reach = closing.is_constrained.clone();
  if (closing.reach != layout)
    keep_local_rows(closing);

  closing.n_constraints = communicator.sum(
      parallel_reduce(executor(), layout->locally_owned_size(),
                      entrywise(Count{}, closing.is_constrained.const_data()), Sum<Offset>{}));
  closing.is_homogeneous = communicator.all(closing.inhomogeneities.all_zero());
  result = std::make_shared<const Closed>(std::move(closing));
  is_prescribed = {};
  prescribed_values = Vector();
}
} // namespace fela
