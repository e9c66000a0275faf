#pragma once

#include "fe/cell_batch.h"

#include <fela/fe/assembler.h>

#include <list>

namespace fela::internal
{
/// Sums terms over this rank's cells and faces, without constraints.
///
/// A batch of cells goes through three kernels: the form is sampled at the quadrature points (term.h), the
/// samples are summed between shape functions (element_matrices.cu), and each row collects its share
/// (cell_batch.cu).
class TermSums
{
public:
  TermSums(const DoFHandler &test_dofs, const DoFHandler &trial_dofs, const AssemblerData &settings);

  /// Found by the first call.
  const SparsityPattern &pattern();

  /// Throws InvalidInput unless the term fits the unknowns.
  void check(const Term &term);

  /// Overwrites the local values of a vector with the sum of the linear terms.
  void sum_vectors(const std::vector<Term> &terms, DeviceVector<double> &b);

  /// Overwrites the values of a matrix on pattern() with the sum of the bilinear terms.
  void sum_matrices(const std::vector<Term> &terms, Buffer<double> &values);

  /// See IntegrationDomain::report_faults().
  void report_faults();

private:
  /// The cells, or a part of the boundary.
  struct Region
  {
    std::optional<BoundaryIds> boundary;
    IntegrationDomain domain;
    std::vector<CellBatch> batches;
  };

  /// The entries of one element matrix or vector.
  std::size_t local_size(const Term &term) const;
  std::size_t items_per_batch(int n_points) const;
  Region &region_of(const Term &term);

  /// Calls `add` with each batch and the element matrices or vectors of a term on it.
  void for_each_batch(const Term &term, FunctionRef<void(CellBatch &, const double *)> add);

  DoFHandler test;
  DoFHandler trial;
  AssemblerData data;
  std::list<Region> regions;
  std::optional<SparsityPattern> kept_pattern;
};
} // namespace fela::internal
