#include "fe/term_sums.h"

#include "fe/element_matrices.h"

#include <algorithm>

namespace fela::internal
{
namespace
{
TermSide side_of(const DoFHandler &dofs, const Parts &parts)
{
  return {dofs.get_fe().degree, dofs.nodes_per_cell(), parts};
}
} // namespace

TermSums::TermSums(const DoFHandler &test_dofs, const DoFHandler &trial_dofs, const AssemblerData &settings)
    : test(test_dofs), trial(trial_dofs), data(settings)
{
  require(test.get_mesh() == trial.get_mesh(), "the test and the trial functions live on different meshes");
  if (data.n_points_1d == 0)
    data.n_points_1d = std::max(test.get_fe().degree, trial.get_fe().degree) + 1;
}

const SparsityPattern &TermSums::pattern()
{
  return kept_pattern ? *kept_pattern : kept_pattern.emplace(test, trial);
}

void TermSums::check(const Term &term)
{
  const Region &region = region_of(term);
  if (term.given != nullptr)
    return term.given->require_layout(region.domain.n_items() * local_size(term), test.executor(),
                                      "the array of element entries");
  region.domain.require_dimension(term.dimension);
  require(term.test.n_components == test.n_components(), "a form for test functions of ",
          term.test.n_components, " components does not fit an element with ", test.n_components());
  require(!term.is_matrix || term.trial.n_components == trial.n_components(),
          "a form for trial functions of ", term.trial.n_components,
          " components does not fit an element with ", trial.n_components());
}

std::size_t TermSums::local_size(const Term &term) const
{
  return static_cast<std::size_t>(test.dofs_per_cell()) * (term.is_matrix ? trial.dofs_per_cell() : 1);
}

std::size_t TermSums::items_per_batch(int n_points) const
{
  constexpr std::size_t mebibyte = 1 << 20;
  const std::size_t n_parts = test.get_mesh().dimension() + 1;
  const std::size_t bytes_per_item =
      sizeof(double) * test.n_components() * trial.n_components() *
      (static_cast<std::size_t>(test.nodes_per_cell()) * trial.nodes_per_cell() +
       n_points * n_parts * n_parts);
  // A host's batch stays in its caches. A GPU's is large enough to hide the launches, yet small beside the
  // matrix.
  const Executor &executor = test.executor();
  const std::size_t usual = executor.is_cuda() ? std::clamp(test.get_mesh().n_cells() * bytes_per_item / 8,
                                                            8 * mebibyte, 256 * mebibyte)
                                               : 4 * mebibyte * executor.n_threads();
  const std::size_t bytes =
      data.workspace_bytes > 0 ? std::min(data.workspace_bytes, 4096 * mebibyte) : usual;
  return std::max<std::size_t>(1, bytes / bytes_per_item);
}

auto TermSums::region_of(const Term &term) -> Region &
{
  for (Region &known : regions)
    if (known.boundary == term.boundary)
      return known;
  Region region{
      term.boundary,
      {test.get_mesh(), term.boundary, data.n_points_1d, test.get_fe().degree, trial.get_fe().degree},
      {}};
  const std::size_t n = region.domain.n_items(), step = items_per_batch(region.domain.points().n_points);
  for (std::size_t first = 0; first < n; first += step)
    region.batches.emplace_back(test, region.domain.points(), static_cast<Index>(first),
                                static_cast<Index>(std::min(step, n - first)));
  return regions.emplace_back(std::move(region));
}

void TermSums::for_each_batch(const Term &term, FunctionRef<void(CellBatch &, const double *)> add)
{
  Region &region = region_of(term);
  const TermSide trial_side = term.is_matrix ? side_of(trial, term.trial) : TermSide{};
  for (CellBatch &batch : region.batches)
    if (term.given != nullptr)
      add(batch, term.given->data() + batch.first_item() * local_size(term));
    else
      add(batch, compute_element_matrices(term, region.domain, side_of(test, term.test), trial_side,
                                          batch.first_item(), batch.n_items())
                     .data());
}

void TermSums::sum_vectors(const std::vector<Term> &terms, DeviceVector<double> &b)
{
  resize_for(test, b);
  b = 0;
  for (const Term &term : terms)
    if (!term.is_matrix)
      for_each_batch(term,
                     [&](CellBatch &batch, const double *vectors) { batch.add_vectors(vectors, b.data()); });
}

void TermSums::sum_matrices(const std::vector<Term> &terms, Buffer<double> &values)
{
  test.executor().fill_bytes(values.data(), 0, values.bytes());
  for (const Term &term : terms)
    if (term.is_matrix)
      for_each_batch(term, [&](CellBatch &batch, const double *matrices) {
        batch.add_matrices(matrices, trial, pattern(), values.data());
      });
}

void TermSums::report_faults()
{
  for (Region &region : regions)
    region.domain.report_faults();
}
} // namespace fela::internal
