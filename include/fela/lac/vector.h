#pragma once

#include <fela/base/buffer.h>
#include <fela/base/index_set.h>
#include <fela/base/view.h>
#include <fela/lac/vector_operation.h>

#include <iosfwd>
#include <span>
#include <vector>

namespace fela::LinearAlgebra
{
template <typename Number>
class ReadWriteVector;

namespace CUDAWrappers
{
/// A vector of float or double in an executor's memory, with deal.II's operations. Those that return a number
/// wait; the others are queued. Sums are taken in double precision and in a fixed order. Arguments may be the
/// vector itself, and must have its size and executor.
template <typename Number>
class Vector
{
public:
  using value_type = Number;
  using real_type = Number;
  using size_type = std::size_t;

  Vector() = default;

  /// Zeros.
  explicit Vector(size_type n, const Executor &executor = default_executor());

  /// A copy of values on the host or on the device.
  explicit Vector(std::span<const Number> values, const Executor &executor = default_executor());

  /// Takes over a buffer.
  explicit Vector(Buffer<Number> values) : entries(std::move(values)) {}

  /// Works on the caller's device memory without a copy. Such a vector cannot change its size; swapping or
  /// moving hands the reference on.
  static Vector wrap(Number *device_values, size_type n, const Executor &executor = default_executor())
  {
    return Vector(Buffer<Number>::wrap(device_values, n, executor));
  }

  /// As wrap(), but assigning a temporary to it copies the values, as it must for the block of a BlockVector.
  static Vector part_of(Vector &whole, size_type first, size_type n);

  Vector(const Vector &other) : entries(other.entries.clone()) {}
  Vector(Vector &&other) noexcept
      : entries(std::move(other.entries)), is_part(std::exchange(other.is_part, false))
  {}

  /// Takes over the other's size and executor too.
  Vector &operator=(const Vector &other);
  Vector &operator=(Vector &&other); // NOLINT(*-noexcept-move-*): a part checks the size

  /// Sets every entry.
  Vector &operator=(Number s);

  /// Converts from the other precision.
  template <typename OtherNumber>
  Vector &operator=(const Vector<OtherNumber> &other);

  /// `n` zeros, or with `omit_zeroing_entries` any values.
  void reinit(size_type n, bool omit_zeroing_entries = false);

  /// Takes over the other's size and executor, and allocates only if they differ.
  void reinit(const Vector &other, bool omit_zeroing_entries = false);

  void swap(Vector &other) noexcept
  {
    entries.swap(other.entries);
    std::swap(is_part, other.is_part);
  }

  /// Inserts or adds the entries that the host vector stores.
  void import_elements(const ReadWriteVector<Number> &host, VectorOperation::values operation);
  /// deal.II's older name for import_elements().
  void import(const ReadWriteVector<Number> &host, VectorOperation::values operation)
  {
    import_elements(host, operation);
  }

  /// A copy on the host. Waits.
  std::vector<Number> to_host() const { return entries.to_host(); }

  Vector &operator*=(Number factor);   ///< u *= factor.
  Vector &operator/=(Number divisor);  ///< u /= divisor.
  Vector &operator+=(const Vector &v); ///< u += v.
  Vector &operator-=(const Vector &v); ///< u -= v.

  /// Adds `a` to every entry.
  void add(Number a);

  /// u += a v.
  void add(Number a, const Vector &v);
  /// u += a v + b w.
  void add(Number a, const Vector &v, Number b, const Vector &w);

  /// u = s u + a v. With s = 0 the old values are not read.
  void sadd(Number s, Number a, const Vector &v);
  /// u = s u + v.
  void sadd(Number s, const Vector &v) { sadd(s, 1, v); }

  /// u = a v.
  void equ(Number a, const Vector &v);

  /// Multiplies entry by entry.
  void scale(const Vector &factors);

  /// The dot product.
  Number operator*(const Vector &v) const;

  /// u += a v, then returns u · w, in one pass.
  Number add_and_dot(Number a, const Vector &v, const Vector &w);

  /// Whether every entry is 0.
  bool all_zero() const;
  /// The sum of the entries over their number.
  Number mean_value() const;
  /// The sum of the magnitudes.
  Number l1_norm() const;

  /// The Euclidean norm, which is right whenever it is itself representable.
  Number l2_norm() const;
  /// u · u.
  Number norm_sqr() const;
  /// The largest magnitude.
  Number linfty_norm() const;

  size_type size() const { return entries.size(); }
  /// All indices, since one process owns them.
  IndexSet locally_owned_elements() const { return complete_index_set(size()); }
  const Executor &executor() const { return entries.executor(); }
  /// In bytes.
  std::size_t memory_consumption() const { return sizeof(*this) + entries.bytes(); }

  /// Pointers to device memory. As in deal.II, get_values() is writable even for a const vector.
  /// @{
  Number *data() { return entries.data(); }
  const Number *data() const { return entries.data(); }
  const Number *const_data() const { return data(); } ///< For arrays that entrywise() should only read.
  Number *get_values() const { return const_cast<Number *>(data()); }
  /// @}

  /// The entries, for a kernel or a reduction along a dimension.
  /// @{
  View<Number> view() { return {data(), {size()}}; }
  View<const Number> view() const { return {data(), {size()}}; }
  /// @}

  /// Writes the entries on one line, or one to a line.
  void print(std::ostream &out, unsigned precision = 2, bool scientific = true, bool across = true) const;

  /// Throws InvalidInput, naming the vector's role, unless it has this size and executor.
  void require_layout(size_type n, const Executor &expected, const char *role) const;

private:
  void resize(size_type n, const Executor &new_executor, bool omit_zeroing_entries);
  const Number *operand(const Vector &v) const;

  Buffer<Number> entries;
  bool is_part = false;
};

template <typename Number>
void swap(Vector<Number> &u, Vector<Number> &v) noexcept
{
  u.swap(v);
}
} // namespace CUDAWrappers
} // namespace fela::LinearAlgebra

namespace fela
{
/// A short name for the device vector.
template <typename Number>
using DeviceVector = LinearAlgebra::CUDAWrappers::Vector<Number>;
} // namespace fela
