#pragma once

#include <fela/lac/csr.h>
#include <fela/lac/vector.h>

namespace fela
{
/// A new numbering of the unknowns, on the device.
class Permutation
{
public:
  /// Number i goes to what had the number `old_indices[i]`. Throws InvalidInput unless each occurs once.
  explicit Permutation(Buffer<Index> old_indices);

  std::size_t size() const { return old_of_new.size(); }
  const Buffer<Index> &old_indices() const { return old_of_new; }

  /// The same order for nodes of several consecutive unknowns each.
  Permutation with_blocks(unsigned block_size) const;

  /// A copy of a vector in the new numbering.
  template <typename Number>
  DeviceVector<Number> apply(const DeviceVector<Number> &v) const;
  /// Copies a vector back into the old numbering.
  template <typename Number>
  void undo(DeviceVector<Number> &dst, const DeviceVector<Number> &src) const;

  /// Renumbers rows and columns. The result is meant for SparseMatrix's constructor and update_values(): rows
  /// far longer than the mean are left for them to sort.
  template <typename Number>
  CsrMatrix<Number> apply(const CsrMatrix<Number> &A) const;

private:
  Buffer<Index> old_of_new;
  Buffer<Index> new_of_old;
};

/// An order of a square pattern's nodes, each of `block_size` consecutive rows, in which nodes with close
/// numbers are close in the graph. It depends on the pattern alone.
Permutation order_for_locality(const CsrPattern &pattern, unsigned block_size = 1);
} // namespace fela
