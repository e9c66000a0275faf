#include "fe/host_pattern.h"
#include "fe/incidence.h"
#include "fe/sparsity_pattern.h"

#include <fela/lac/matrix_product.h>
#include <fela/lac/rows.h>

#include <cmath>

namespace fela::internal
{
namespace
{
struct CountNodes
{
  DoFView dofs;
  Offset *counts;

  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    int n = dofs.nodes_per_cell;
    while (dofs.nodes_of(cell)[n - 1] < 0)
      --n;
    counts[cell] = n;
  }
};

struct SortNodes
{
  DoFView dofs;
  PatternView sorted;
  Index *columns;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t cell) const
  {
    const Index *nodes = dofs.nodes_of(cell);
    for (int i = team.rank, n = sorted.length(cell); i < n; i += team.size)
    {
      int n_smaller = 0;
      for (int j = 0; j < n; ++j)
        n_smaller += nodes[j] < nodes[i] ? 1 : 0;
      columns[sorted.begin(cell) + n_smaller] = nodes[i];
    }
  }
};

struct ExpandBlocks
{
  PatternView nodes;
  int height;
  int width;
  Offset *row_starts;
  Index *columns;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t node) const
  {
    const int length = nodes.length(node) * width;
    for (int r = 0; r < height; ++r)
    {
      const Offset begin = nodes.begin(node) * height * width + Offset{r} * length;
      for (int k = team.rank; k < length; k += team.size)
        columns[begin + k] = nodes.columns[nodes.begin(node) + k / width] * width + k % width;
      if (team.is_leader())
        row_starts[node * height + r + 1] = begin + length;
    }
  }
};

CsrPattern nodes_of_cells(const DoFHandler &dofs)
{
  const std::size_t n_cells = dofs.get_mesh().n_cells();
  CsrPattern pattern{n_cells, dofs.n_nodes(), Buffer<Offset>(n_cells + 1, dofs.executor()), {}};
  parallel_for(dofs.executor(), n_cells, CountNodes{dofs.view(), pattern.row_starts.data()});
  counts_to_starts(pattern.row_starts);
  pattern.columns = Buffer<Index>(pattern.row_starts.read(n_cells), dofs.executor());
  for_each_row(pattern, SortNodes{dofs.view(), pattern.view(), pattern.columns.data()});
  return pattern;
}

ProductPattern pairs_of_nodes(const DoFHandler &test_dofs, const DoFHandler &trial_dofs)
{
  const CsrPattern cells =
      cells_of_nodes(test_dofs.cell_nodes(), test_dofs.nodes_per_cell(), test_dofs.n_nodes());
  if (cells.executor().kind() == Executor::Kind::host)
    return unite_on_host(cells, trial_dofs);
  // Two cells around a node share about half of their nodes, and many cells share more.
  const double expected_length = trial_dofs.nodes_per_cell() * std::sqrt(cells.mean_row_length());
  return multiply_patterns(cells, nodes_of_cells(trial_dofs), expected_length);
}
} // namespace

SparsityPattern::SparsityPattern(const DoFHandler &test_dofs, const DoFHandler &trial_dofs)
{
  const ProductPattern pairs = pairs_of_nodes(test_dofs, trial_dofs);
  of_dofs = of_nodes = pairs.pattern;
  longest_row = pairs.longest_row;
  const int height = test_dofs.n_components(), width = trial_dofs.n_components();
  if (height * width == 1)
    return;
  const Executor &executor = test_dofs.executor();
  CsrPattern expanded{test_dofs.n_local_dofs(), trial_dofs.n_local_dofs(),
                      Buffer<Offset>::zeros(test_dofs.n_local_dofs() + 1, executor),
                      Buffer<Index>(of_nodes->n_entries() * height * width, executor)};
  parallel_teams(
      executor, of_nodes->n_rows, Lanes::for_items(of_nodes->mean_row_length() * width),
      ExpandBlocks{of_nodes->view(), height, width, expanded.row_starts.data(), expanded.columns.data()});
  of_dofs = std::make_shared<const CsrPattern>(std::move(expanded));
}
} // namespace fela::internal
