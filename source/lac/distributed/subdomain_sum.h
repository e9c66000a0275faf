#pragma once

#include <fela/lac/csr_import.h>
#include <fela/lac/partitioner.h>

#include <map>
#include <memory>

namespace fela::internal
{
/// Adds up the ranks' subdomain matrices, which have rows for their ghosts too: those go to their owners.
class SubdomainSum
{
public:
  /// Collective. The pattern is sorted, and in the local indices of the partitioners.
  SubdomainSum(std::shared_ptr<const CsrPattern> subdomain, const Partitioner &rows,
               const Partitioner &subdomain_columns);

  /// Collective. Fills the values of `pattern` from those of the subdomains.
  template <typename Number>
  void add_up(Buffer<Number> &sums, const Number *subdomain_values) const;

  std::size_t n_subdomain_entries() const { return own->n_entries(); }
  std::size_t bytes() const { return own->bytes() + received.pattern->bytes() + received.map.bytes(); }

  /// The owned rows of the sum, and their columns.
  std::shared_ptr<const CsrPattern> pattern;
  std::shared_ptr<const Partitioner> columns;

private:
  std::shared_ptr<const CsrPattern> own;
  Buffer<Index> new_ghost_columns; ///< For each of the subdomain's.
  MappedPattern received;

  /// The entries of `own` that go to each rank: the first, and their number.
  std::map<int, std::pair<Offset, std::size_t>> sent;
};
} // namespace fela::internal
