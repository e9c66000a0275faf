#pragma once

#include <fela/base/index_set.h>
#include <fela/lac/vector.h>

#include <ranges>
#include <vector>

namespace fela::LinearAlgebra
{
namespace distributed
{
template <typename Number>
class Vector;
}

/// Entries on the host, for filling or reading a device vector. It may store only some of them.
template <typename Number>
class ReadWriteVector
{
public:
  using value_type = Number;
  using size_type = types::global_dof_index;

  /// Zeros, at every index below a size or at some.
  /// @{
  explicit ReadWriteVector(size_type size = 0) : ReadWriteVector(complete_index_set(size)) {}
  explicit ReadWriteVector(const IndexSet &stored_indices)
      : stored(stored_indices), values(stored.n_elements())
  {}

  void reinit(size_type size) { *this = ReadWriteVector(size); }
  void reinit(const IndexSet &stored_indices) { *this = ReadWriteVector(stored_indices); }
  /// @}

  /// Sets every stored entry.
  ReadWriteVector &operator=(Number s)
  {
    values.assign(values.size(), s);
    return *this;
  }

  /// Combines the stored entries with those of the device vector, by insert, add, min or max. Waits.
  void import_elements(const CUDAWrappers::Vector<Number> &device, VectorOperation::values operation);
  /// deal.II's older name for import_elements().
  void import(const CUDAWrappers::Vector<Number> &device, VectorOperation::values operation)
  {
    import_elements(device, operation);
  }

  /// The same from a distributed vector. Collective. The stored entries may belong to any rank.
  void import_elements(const distributed::Vector<Number> &source, VectorOperation::values operation);
  /// deal.II's older name for import_elements().
  void import(const distributed::Vector<Number> &source, VectorOperation::values operation)
  {
    import_elements(source, operation);
  }

  size_type size() const { return stored.size(); }               ///< With the entries that are not stored.
  size_type locally_owned_size() const { return values.size(); } ///< The stored entries.
  const IndexSet &get_stored_elements() const { return stored; }

  /// By global index. Throws InvalidInput for one that is not stored.
  /// @{
  Number &operator()(size_type index) { return values[position(index)]; }
  Number operator()(size_type index) const { return values[position(index)]; }
  Number &operator[](size_type index) { return (*this)(index); }
  Number operator[](size_type index) const { return (*this)(index); }
  /// @}

  /// By position among the stored entries.
  /// @{
  Number &local_element(size_type i) { return values.at(i); }
  Number local_element(size_type i) const { return values.at(i); }
  /// @}

  /// The stored entries, by ascending index.
  /// @{
  Number *begin() { return values.data(); }
  Number *end() { return begin() + values.size(); }
  const Number *begin() const { return values.data(); }
  const Number *end() const { return begin() + values.size(); }
  /// @}

private:
  size_type position(size_type index) const
  {
    const size_type i = stored.index_within_set(index);
    require(i != IndexSet::invalid_index, "entry ", index, " is not stored in this vector of size ", size());
    return i;
  }

  IndexSet stored;
  std::vector<Number> values;
};
} // namespace fela::LinearAlgebra

/// @cond
// size() counts the entries that are not stored too, so a span must measure from begin() to end() instead.
template <typename Number>
inline constexpr bool std::ranges::disable_sized_range<fela::LinearAlgebra::ReadWriteVector<Number>> = true;
/// @endcond
