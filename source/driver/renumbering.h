#pragma once

#include <fela/lac/distributed/sparse_matrix.h>
#include <fela/lac/permutation.h>

namespace fela::internal
{
/// An order with locality for each rank's unknowns. They stay on their ranks.
class Renumbering
{
public:
  /// Collective.
  template <typename Number>
  Renumbering(const DistributedMatrix<Number> &A, unsigned block_size);

  /// A rank's rows in the new order, with the local indices of `partitioner` as columns.
  template <typename Number>
  CsrMatrix<Number> apply(const CsrMatrix<Number> &rows) const;

  Permutation nodes;
  Permutation unknowns;
  std::shared_ptr<const Partitioner> partitioner;

private:
  void follow_with_ghosts();

  std::optional<Permutation> with_ghosts; // none without any
};
} // namespace fela::internal
