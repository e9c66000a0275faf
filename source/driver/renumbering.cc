#include "driver/renumbering.h"

#include <algorithm>
#include <numeric>

namespace fela::internal
{
namespace
{
template <typename Number>
Permutation order_owned_nodes(const DistributedMatrix<Number> &A, unsigned block_size)
{
  return order_for_locality(A.whole() != nullptr ? *A.local().csr().pattern : *A.owned_block().pattern,
                            block_size);
}

template <typename T>
Buffer<T> borrowed(const Buffer<T> &buffer)
{
  return Buffer<T>::wrap(const_cast<T *>(buffer.data()), buffer.size(), buffer.executor());
}
} // namespace

template <typename Number>
Renumbering::Renumbering(const DistributedMatrix<Number> &A, unsigned block_size)
    : nodes(order_owned_nodes(A, block_size)), unknowns(nodes.with_blocks(block_size)),
      partitioner(A.column_partitioner())
{
  if (A.whole() == nullptr)
    follow_with_ghosts();
}

void Renumbering::follow_with_ghosts()
{
  const Executor executor = partitioner->executor();
  const std::size_t n_owned = unknowns.size();
  std::vector<Index> old_indices = unknowns.old_indices().to_host();
  std::vector<types::global_dof_index> new_indices(partitioner->n_local_indices());
  for (std::size_t i = 0; i < n_owned; ++i)
    new_indices[old_indices[i]] = partitioner->local_range().first + i;
  Buffer<types::global_dof_index> exchanged(new_indices, executor);
  partitioner->update_ghosts(exchanged.data());
  new_indices = exchanged.to_host();

  old_indices.resize(new_indices.size());
  const std::span ghosts = std::span(old_indices).subspan(n_owned);
  std::iota(ghosts.begin(), ghosts.end(), static_cast<Index>(n_owned));
  std::ranges::sort(ghosts, {}, [&](Index ghost) { return new_indices[ghost]; });
  if (!ghosts.empty())
    with_ghosts.emplace(Buffer<Index>(old_indices, executor));
  partitioner =
      std::make_shared<Partitioner>(n_owned, std::vector(new_indices.begin() + n_owned, new_indices.end()),
                                    partitioner->get_mpi_communicator(), executor);
}

template <typename Number>
CsrMatrix<Number> Renumbering::apply(const CsrMatrix<Number> &rows) const
{
  if (!with_ghosts)
    return unknowns.apply(rows);

  // Empty rows for the ghosts make the matrix square. They stay last, and are cut off again.
  const CsrPattern &pattern = *rows.pattern;
  const std::size_t n = pattern.n_columns;
  std::vector<Offset> starts = pattern.row_starts.to_host();
  starts.resize(n + 1, Offset{starts.back()});
  CsrMatrix<Number> square = with_ghosts->apply(
      CsrMatrix<Number>{std::make_shared<CsrPattern>(CsrPattern{
                            n, n, Buffer<Offset>(starts, pattern.executor()), borrowed(pattern.columns)}),
                        borrowed(rows.values)});
  return {std::make_shared<CsrPattern>(
              CsrPattern{pattern.n_rows, n, square.pattern->row_starts.copy_of_first(pattern.n_rows + 1),
                         square.pattern->columns.clone()}),
          std::move(square.values)};
}

template Renumbering::Renumbering(const DistributedMatrix<float> &, unsigned);
template Renumbering::Renumbering(const DistributedMatrix<double> &, unsigned);
template CsrMatrix<float> Renumbering::apply(const CsrMatrix<float> &) const;
template CsrMatrix<double> Renumbering::apply(const CsrMatrix<double> &) const;
} // namespace fela::internal
