#include "fe/boundary_points.h"
#include "fe/cell_batch.h"
#include "fe/element_matrices.h"
#include "fe/elimination.h"
#include "fe/sparsity_pattern.h"

#include <fela/fe/assembler.h>
#include <fela/fe/local_values.h>

#include <algorithm>
#include <list>

// A batch of cells goes through three kernels: the form is sampled at the quadrature points (term.h), the
// samples are summed between shape functions (element_matrices.cu), and each row collects its share
// (cell_batch.cu). Each rank sums its own cells so, and eliminates the constraints, before the rows of its
// ghosts go to their owners.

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
  dofs.get_mesh().communicator().fail_together([&] { constraints.closed(); });
  internal::require_fit(dofs, constraints);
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

  template <typename AnyMatrix>
  void assemble(AnyMatrix *A, Vector *b, const std::vector<Term> &terms)
  {
    communicator().fail_together([&] {
      require(A == nullptr || !std::is_same_v<AnyMatrix, Matrix> || communicator().size() == 1,
              "a distributed mesh needs a DistributedMatrix to be assembled into");
      if (A != nullptr)
        find_pattern(); // first, while the batches take no memory yet
      for (const Term &term : terms)
        check(term, term.is_matrix ? A != nullptr : b != nullptr);
      if (b != nullptr)
        assemble_vector(*b, terms);
    });
    if (A != nullptr)
      write(*A, [&](Buffer<double> &values) {
        elimination->apply([&](Buffer<double> &sums) { sum_matrices(terms, sums); }, values, b);
      });
    if (b != nullptr)
      row_constraints->condense(*b);
    communicator().fail_together([&] {
      for (Region &region : regions)
        region.domain.require_known_fields();
    });
  }

  void assemble_distributed(DistributedMatrix<double> *A, DistributedVector<double> &b,
                            const std::vector<Term> &terms)
  {
    Vector local;
    assemble(A, &local, terms);
    internal::assign_owned(b, local, test.partitioner());
  }

private:
  /// The cells, or a part of the boundary.
  struct Region
  {
    std::optional<BoundaryIds> boundary;
    internal::IntegrationDomain domain;
    std::vector<CellBatch> batches;
  };

  /// The patterns of a distributed matrix that this assembler made, and so can give new values.
  struct SumOfSubdomains
  {
    std::weak_ptr<const CsrPattern> subdomain;
    std::weak_ptr<const CsrPattern> sum;
  };

  using Fill = FunctionRef<void(Buffer<double> &)>;

  const Communicator &communicator() const { return test.get_mesh().communicator(); }

  void find_pattern()
  {
    if (!pattern)
      pattern.emplace(test, trial);
    if (!elimination)
      elimination.emplace(pattern->of_dofs, row_constraints, column_constraints);
  }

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

  void sum_matrices(const std::vector<Term> &terms, Buffer<double> &values)
  {
    communicator().fail_together([&] {
      test.executor().fill_bytes(values.data(), 0, values.bytes());
      for (const Term &term : terms)
        if (term.is_matrix)
          for_each_batch(term, [&](CellBatch &batch, const double *matrices) {
            batch.add_matrices(matrices, trial, *pattern, values.data());
          });
    });
  }

  CsrMatrix<double> new_values(Fill fill) const
  {
    CsrMatrix<double> matrix{elimination->pattern(),
                             Buffer<double>(elimination->pattern()->n_entries(), test.executor())};
    fill(matrix.values);
    return matrix;
  }

  void write(Matrix &A, Fill fill) const
  {
    if (A.m() > 0 && A.csr().pattern == elimination->pattern())
      A.modify_values(fill);
    else
      A = Matrix(new_values(fill));
  }

  void write(DistributedMatrix<double> &A, Fill fill)
  {
    std::erase_if(distributed_matrices, [](const SumOfSubdomains &made) { return made.sum.expired(); });
    const auto is_A = [&](const SumOfSubdomains &made) {
      return made.sum.lock() == A.local().csr().pattern && made.subdomain.lock() == elimination->pattern();
    };
    if (!communicator().all(A.m() > 0 && std::ranges::any_of(distributed_matrices, is_A)))
    {
      A = DistributedMatrix<double>::from_subdomain(new_values(fill), elimination->row_partitioner(),
                                                    elimination->column_partitioner());
      distributed_matrices.push_back({elimination->pattern(), A.local().csr().pattern});
    }
    else if (communicator().size() == 1)
      A.modify_values(fill);
    else
      A.update_values(new_values(fill).values);
  }

  DoFHandler test;
  DoFHandler trial;
  AdditionalData data;
  internal::Elimination::Constraints row_constraints;
  internal::Elimination::Constraints column_constraints;
  std::list<Region> regions;
  std::optional<internal::SparsityPattern> pattern;
  std::optional<internal::Elimination> elimination;
  std::vector<SumOfSubdomains> distributed_matrices;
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
  self().assemble<Matrix>(nullptr, &b, terms);
}

void Assembler::assemble(DistributedMatrix<double> &A, DistributedVector<double> &b,
                         const std::vector<Term> &terms)
{
  self().assemble_distributed(&A, b, terms);
}

void Assembler::assemble(DistributedMatrix<double> &A, const std::vector<Term> &terms)
{
  self().assemble(&A, nullptr, terms);
}

void Assembler::assemble(DistributedVector<double> &b, const std::vector<Term> &terms)
{
  self().assemble_distributed(nullptr, b, terms);
}
} // namespace fela
