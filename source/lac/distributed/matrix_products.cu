#include "lac/distributed/matrix_storage.h"

#include <fela/base/parallel.h>
#include <fela/lac/product.h>
#include <fela/lac/write_entries.h>

namespace fela::LinearAlgebra::distributed
{
namespace
{
/// Rows whose entries in owned columns come before those in ghost columns.
struct SplitRows
{
  PatternView pattern;
  Index n_owned;

  FELA_HOST_DEVICE Offset first_ghost(std::size_t row) const
  {
    Offset k = pattern.end(row);
    while (k > pattern.begin(row) && pattern.columns[k - 1] >= n_owned)
      --k;
    return k;
  }
};

struct FlagBoundaryRow : SplitRows
{
  Index *flags;
  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    flags[row] = first_ghost(row) < pattern.end(row);
  }
};

struct ListFlagged
{
  const Index *flagged_before;
  Index *list;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    if (flagged_before[row + 1] > flagged_before[row])
      list[flagged_before[row]] = static_cast<Index>(row);
  }
};

template <typename Number>
struct AddGhostTerms
{
  CsrView<Number> A;
  Index n_owned;
  const Index *boundary_rows;
  const Number *ghosts;
  Number *y;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t i) const
  {
    const Index row = boundary_rows[i];
    Number sum = 0;
    for (Offset k = A.end(row) - 1 - team.rank; k >= A.begin(row) && A.columns[k] >= n_owned; k -= team.size)
      sum += A.values[k] * ghosts[A.columns[k] - n_owned];
    sum = team.reduce(sum, Sum<Number>{});
    if (team.is_leader())
      y[row] += sum;
  }
};

struct CountOwnedEntries : SplitRows
{
  Offset *counts;
  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    counts[row] = first_ghost(row) - pattern.begin(row);
  }
};

template <typename Number>
struct CopyLeadingEntries
{
  CsrView<Number> from;
  const Offset *starts;
  Index *columns;
  Number *values;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    for (Offset k = team.rank; k < starts[row + 1] - starts[row]; k += team.size)
    {
      columns[starts[row] + k] = from.columns[from.begin(row) + k];
      values[starts[row] + k] = from.values[from.begin(row) + k];
    }
  }
};

/// A product also discards the contributions that the ghosts of its result may hold.
template <typename Number, typename Write>
void write_result(Vector<Number> &dst, const Write &write)
{
  if (!dst.has_ghost_elements())
    dst.zero_out_ghost_values();
  internal::write_entries(dst, write);
}
} // namespace

Buffer<Index> rows_reaching_beyond(const CsrPattern &pattern, std::size_t n_columns)
{
  const Executor &executor = pattern.executor();
  if (n_columns == pattern.n_columns)
    return Buffer<Index>(executor);
  Buffer<Index> flags(pattern.n_rows + 1, executor);
  parallel_for(executor, pattern.n_rows,
               FlagBoundaryRow{{pattern.view(), static_cast<Index>(n_columns)}, flags.data()});
  counts_to_starts(flags);
  Buffer<Index> rows(flags.read(pattern.n_rows), executor);
  parallel_for(executor, pattern.n_rows, ListFlagged{flags.data(), rows.data()});
  return rows;
}

template <typename Number>
void SparseMatrix<Number>::require_operands(const Vector &rows, const Vector &columns) const
{
  rows.require_owners(*row_partitioner(), "the vector on the side of the rows");
  columns.require_owners(*column_partitioner(), "the vector on the side of the columns");
  require(&rows != &columns, "a product cannot overwrite the vector that it reads");
}

template <typename Number>
void SparseMatrix<Number>::multiply(DeviceVector<Number> &dst, const DeviceVector<Number> &src,
                                    bool add) const
{
  const Storage &s = stored();
  const std::size_t n_owned = s.columns->locally_owned_size();
  dst.require_layout(s.local.m(), executor(), "the product");
  src.require_layout(n_owned, executor(), "the factor");
  require(dst.size() == 0 || dst.data() != src.data(), "a product cannot overwrite the vector that it reads");

  Buffer<Number> ghosts =
      is_replayable() ? Buffer<Number>() : Buffer<Number>(s.columns->n_ghost_indices(), executor());
  auto exchange = s.columns->update_ghosts_start(src.data(), ghosts.data());
  if (dst.size() > 0 && add)
    multiply_leading(s.local.product_form(), src.data(), n_owned, epilogue::Add<Number>{dst.data()});
  else if (dst.size() > 0)
    multiply_leading(s.local.product_form(), src.data(), n_owned, epilogue::Store<Number>{dst.data()});
  exchange.finish();
  if (!s.boundary_rows.empty())
    parallel_teams(executor(), s.boundary_rows.size(),
                   Lanes::for_items(s.local.csr().pattern->mean_row_length() / 3),
                   AddGhostTerms<Number>{s.local.csr().view(), static_cast<Index>(n_owned),
                                         s.boundary_rows.data(), ghosts.data(), dst.data()});
}

template <typename Number>
void SparseMatrix<Number>::vmult(DeviceVector<Number> &dst, const DeviceVector<Number> &src) const
{
  multiply(dst, src, false);
}

template <typename Number>
void SparseMatrix<Number>::vmult(Vector &dst, const Vector &src) const
{
  require_operands(dst, src);
  write_result(dst, [&](auto &owned) { multiply(owned, src.owned(), false); });
}

template <typename Number>
void SparseMatrix<Number>::vmult_add(Vector &dst, const Vector &src) const
{
  require_operands(dst, src);
  write_result(dst, [&](auto &owned) { multiply(owned, src.owned(), true); });
}

template <typename Number>
void SparseMatrix<Number>::Tvmult(Vector &dst, const Vector &src) const
{
  require_operands(src, dst);
  dst.owned() = Number{0};
  Tvmult_add(dst, src);
}

template <typename Number>
void SparseMatrix<Number>::Tvmult_add(Vector &dst, const Vector &src) const
{
  require_operands(src, dst);
  Vector product;
  product.reinit(column_partitioner(), true);
  local().Tvmult(product.local(), src.owned());
  product.compress(VectorOperation::add);
  write_result(dst, [&](auto &owned) { owned += product.owned(); });
}

template <typename Number>
Number SparseMatrix<Number>::residual(Vector &dst, const Vector &x, const Vector &b) const
{
  b.require_owners(*row_partitioner(), "the right-hand side");
  require(&dst != &b, "the residual cannot overwrite the right-hand side");
  vmult(dst, x);
  dst.sadd(-1, b);
  return dst.l2_norm();
}

template <typename Number>
CsrMatrix<Number> SparseMatrix<Number>::owned_block() const
{
  const CsrMatrix<Number> &csr = local().csr();
  const std::size_t n_rows = local().m(), n_columns = column_partitioner()->locally_owned_size();
  CsrPattern block{n_rows, n_columns, Buffer<Offset>(n_rows + 1, executor()), {}};
  parallel_for(
      executor(), n_rows,
      CountOwnedEntries{{csr.pattern->view(), static_cast<Index>(n_columns)}, block.row_starts.data()});
  counts_to_starts(block.row_starts);
  block.columns = Buffer<Index>(block.row_starts.read(n_rows), executor());
  Buffer<Number> values(block.n_entries(), executor());
  for_each_row(block, CopyLeadingEntries<Number>{csr.view(), block.row_starts.data(), block.columns.data(),
                                                 values.data()});
  return {std::make_shared<CsrPattern>(std::move(block)), std::move(values)};
}

template class SparseMatrix<float>;
template class SparseMatrix<double>;
} // namespace fela::LinearAlgebra::distributed
