#pragma once

#include "lac/distributed/subdomain_sum.h"

#include <fela/lac/distributed/sparse_matrix.h>

#include <optional>

namespace fela::LinearAlgebra::distributed
{
template <typename Number>
struct SparseMatrix<Number>::Storage
{
  Local local;
  std::shared_ptr<const Partitioner> rows;
  std::shared_ptr<const Partitioner> columns;
  size_type n_entries = 0;

  /// The rows that have entries in ghost columns.
  Buffer<Index> boundary_rows;

  /// For a matrix that was added up from subdomains: the way from the caller's values to a subdomain's, and
  /// on.
  EntryMap to_subdomain;
  std::optional<fela::internal::SubdomainSum> sum;
};

/// The rows of a sorted pattern that reach beyond some columns, ascending.
Buffer<Index> rows_reaching_beyond(const CsrPattern &pattern, std::size_t n_columns);
} // namespace fela::LinearAlgebra::distributed
