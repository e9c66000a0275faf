#pragma once

#include <fela/lac/distributed/sparse_matrix.h>

#include <span>
#include <vector>

namespace fela
{
/// Shares out among the ranks a system that rank 0 holds whole, and brings solutions back. The unknowns are
/// renumbered so that each rank owns a compact part of the matrix's graph, whatever their order was. Parts
/// come from METIS if Fela was built with it, and else from breadth-first bisection.
///
/// Every call is collective. Only rank 0's matrices and arrays count: the others may pass empty ones.
class Distribution
{
public:
  /// How the rows are shared out.
  struct AdditionalData
  {
    /// The consecutive unknowns of a node, which stay together.
    unsigned block_size = 1;

    /// Cuts the rows into ranges as they are numbered.
    bool keep_order = false;
  };

  /// Chooses the parts from rank 0's square pattern.
  /// @{
  Distribution(const CsrPattern &pattern, const Communicator &communicator, const AdditionalData &data,
               const Executor &executor = default_executor());
  Distribution(const CsrPattern &pattern, const Communicator &communicator)
      : Distribution(pattern, communicator, AdditionalData())
  {}
  /// @}

  /// The matrix must have the pattern that was given, and may lie on any executor.
  DistributedMatrix<double> scatter(const CsrMatrix<double> &whole) const;

  /// This rank's part of an array that has the same number of values for each node, such as a right-hand side
  /// or the coordinates.
  DeviceVector<double> scatter(std::span<const double> whole) const;

  /// On rank 0 the whole vector in the first numbering, and on the others nothing.
  std::vector<double> gather(const DeviceVector<double> &owned) const;

private:
  Communicator ranks;
  Executor home;
  unsigned block_size;
  std::vector<std::size_t> first_nodes; ///< Of each rank, and last their number.
  std::vector<Index> old_nodes;         ///< On rank 0, for each new one.
};
} // namespace fela
