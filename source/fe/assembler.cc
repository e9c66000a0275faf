#include "fe/cell_batch.h"
#include "fe/element_matrices.h"
#include "fe/elimination.h"
#include "fe/sparsity_pattern.h"

#include <fela/fe/assembler.h>

#include <algorithm>
#include <list>

// A batch of cells goes through three kernels: the form is sampled at the quadrature points (term.h), the
// samples are summed between shape functions (element_matrices.cu), and each row collects its share
// (cell_batch.cu).

namespace fela
{
namespace
{
using internal::CellBatch;
using internal::Side;

AffineConstraints no_constraints(const DoFHandler &dofs)
{
  AffineConstraints constraints(dofs);
  constraints.close();
  return constraints;
}

auto closed_for(const DoFHandler &dofs, const AffineConstraints &constraints)
{
  constraints.closed()->inhomogeneities.require_layout(dofs.n_dofs(), dofs.executor(),
                                                       "the set of constraints");
  return constraints.closed();
}

Side side_of(const DoFHandler &dofs, const internal::Parts &parts)
{
  return {dofs.get_fe().degree, dofs.nodes_per_cell(), parts};
}
} // namespace

class Assembler::Implementation
{
public:
  Implementation(const DoFHandler &test_dofs, const DoFHandler &trial_dofs, const AdditionalData &settings)
      : test(test_dofs), trial(trial_dofs), data(settings)
  {
    require(test.get_mesh() == trial.get_mesh(), "the test and the trial functions live on different meshes");
    if (data.n_points_1d == 0)
      data.n_points_1d = std::max(test.get_fe().degree, trial.get_fe().degree) + 1;
  }

  /// Without `columns`, the matrix is square with the same constraints on both sides.
  void set_constraints(const AffineConstraints &rows, const AffineConstraints *columns)
  {
    require(columns != nullptr || &test.cell_nodes() == &trial.cell_nodes(),
            "an assembler between two spaces needs constraints for each");
    auto closed_rows = closed_for(test, rows);
    column_constraints = columns == nullptr ? nullptr : closed_for(trial, *columns);
    row_constraints = std::move(closed_rows);
    elimination.reset();
  }

  void assemble(Matrix *A, Vector *b, const std::vector<Term> &terms)
  {
    if (A != nullptr && !pattern) // first, while the batches take no memory yet
      pattern.emplace(test, trial);
    for (const Term &term : terms)
      check(term, term.is_matrix ? A != nullptr : b != nullptr);
    if (b != nullptr)
      assemble_vector(*b, terms);
    if (A != nullptr)
      assemble_matrix(*A, b, terms);
    if (b != nullptr)
      row_constraints->condense(*b);
    for (Region &region : regions)
      region.domain.require_known_fields();
  }

private:
  /// The cells, or a part of the boundary.
  struct Region
  {
    std::optional<BoundaryIds> boundary;
    internal::IntegrationDomain domain;
    std::vector<CellBatch> batches;
  };

  void check(const Term &term, bool has_target)
  {
    require(has_target, term.is_matrix ? "a bilinear term needs a matrix" : "a linear term needs a vector",
            " to be assembled into");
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

  std::size_t local_size(const Term &term) const
  {
    return static_cast<std::size_t>(test.dofs_per_cell()) * (term.is_matrix ? trial.dofs_per_cell() : 1);
  }

  std::size_t items_per_batch(int n_points) const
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

  Region &region_of(const Term &term)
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

  /// Calls `add` with each batch and the element matrices or vectors of a term on it.
  void for_each_batch(const Term &term, FunctionRef<void(CellBatch &, const double *)> add)
  {
    Region &region = region_of(term);
    const Side trial_side = term.is_matrix ? side_of(trial, term.trial) : Side{};
    for (CellBatch &batch : region.batches)
      if (term.given != nullptr)
        add(batch, term.given->data() + batch.first_item() * local_size(term));
      else
        add(batch, compute_element_matrices(term, region.domain, side_of(test, term.test), trial_side,
                                            batch.first_item(), batch.n_items())
                       .data());
  }

  void assemble_vector(Vector &b, const std::vector<Term> &terms)
  {
    internal::resize_for(test, b);
    b = 0;
    for (const Term &term : terms)
      if (!term.is_matrix)
        for_each_batch(
            term, [&](CellBatch &batch, const double *vectors) { batch.add_vectors(vectors, b.data()); });
  }

  void assemble_matrix(Matrix &A, Vector *b, const std::vector<Term> &terms)
  {
    if (!elimination)
      elimination.emplace(pattern->of_dofs, row_constraints, column_constraints);

    const auto sum_terms = [&](Buffer<double> &values) {
      test.executor().fill_bytes(values.data(), 0, values.bytes());
      for (const Term &term : terms)
        if (term.is_matrix)
          for_each_batch(term, [&](CellBatch &batch, const double *matrices) {
            batch.add_matrices(matrices, trial, *pattern, values.data());
          });
    };
    const auto fill = [&](Buffer<double> &values) { elimination->apply(sum_terms, values, b); };
    if (A.m() > 0 && A.csr().pattern == elimination->pattern())
      return A.modify_values(fill);
    Buffer<double> values(elimination->pattern()->n_entries(), test.executor());
    fill(values);
    A = Matrix({elimination->pattern(), std::move(values)});
  }

  DoFHandler test;
  DoFHandler trial;
  AdditionalData data;
  internal::Elimination::Constraints row_constraints;
  internal::Elimination::Constraints column_constraints;
  std::list<Region> regions;
  std::optional<internal::SparsityPattern> pattern;
  std::optional<internal::Elimination> elimination;
};

Assembler::Assembler(const DoFHandler &dofs, const AdditionalData &data)
    : Assembler(dofs, no_constraints(dofs), data)
{}

Assembler::Assembler(const DoFHandler &dofs, const AffineConstraints &constraints, const AdditionalData &data)
    : implementation(std::make_unique<Implementation>(dofs, dofs, data))
{
  set_constraints(constraints);
}

Assembler::Assembler(const DoFHandler &test_dofs, const AffineConstraints &test_constraints,
                     const DoFHandler &trial_dofs, const AffineConstraints &trial_constraints,
                     const AdditionalData &data)
    : implementation(std::make_unique<Implementation>(test_dofs, trial_dofs, data))
{
  set_constraints(test_constraints, trial_constraints);
}

Assembler::Assembler(Assembler &&) noexcept = default;
Assembler &Assembler::operator=(Assembler &&) noexcept = default;
Assembler::~Assembler() = default;

auto Assembler::self() -> Implementation &
{
  require(implementation != nullptr, "the assembler has been moved from");
  return *implementation;
}

void Assembler::set_constraints(const AffineConstraints &constraints)
{
  self().set_constraints(constraints, nullptr);
}

void Assembler::set_constraints(const AffineConstraints &test_constraints,
                                const AffineConstraints &trial_constraints)
{
  self().set_constraints(test_constraints, &trial_constraints);
}

void Assembler::assemble(Matrix &A, Vector &b, const std::vector<Term> &terms)
{
  self().assemble(&A, &b, terms);
}

void Assembler::assemble(Matrix &A, const std::vector<Term> &terms)
{
  self().assemble(&A, nullptr, terms);
}

void Assembler::assemble(Vector &b, const std::vector<Term> &terms)
{
  self().assemble(nullptr, &b, terms);
}
} // namespace fela
