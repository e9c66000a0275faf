#include "lac/sparse_matrix_storage.h"

#include <fela/lac/product.h>

// Making and changing a matrix. Its products, norms and printing have files of their own.

namespace fela::CUDAWrappers
{
template <typename Number>
SparseMatrix<Number>::SparseMatrix(MappedPattern mapped, Buffer<Number> given_values)
    : storage(std::make_shared<Storage>())
{
  storage->csr = mapped.with_values(std::move(given_values));
  storage->from_given = std::move(mapped.map);
  const auto layout = std::make_shared<const ProductLayout>(mapped.pattern);
  storage->product.layout = layout;
  storage->product.values =
      layout->tiles ? Buffer<Number>(layout->n_stored_values(), executor())
                    : Buffer<Number>::wrap(storage->csr.values.data(), n_nonzero_elements(), executor());
  values_changed();
}

template <typename Number>
SparseMatrix<Number>::SparseMatrix(size_type n_rows, size_type n_columns, const IndexArray &row_starts,
                                   const IndexArray &columns, const ValueArray &values,
                                   const Executor &executor)
{
  MappedPattern mapped = import_pattern(n_rows, n_columns, row_starts, columns, executor);
  Buffer<Number> given = values.to_device<Number>(mapped.map.n_given(*mapped.pattern), executor, "values");
  *this = SparseMatrix(std::move(mapped), std::move(given));
}

template <typename Number>
SparseMatrix<Number>::SparseMatrix(CsrMatrix<Number> csr)
{
  MappedPattern mapped = import_pattern(std::move(csr.pattern));
  Vector::wrap(csr.values.data(), csr.values.size(), csr.values.executor())
      .require_layout(mapped.map.n_given(*mapped.pattern), mapped.pattern->executor(), "the array of values");
  *this = SparseMatrix(std::move(mapped), std::move(csr.values));
}

template <typename Number>
SparseMatrix<Number> SparseMatrix<Number>::from_triplets(size_type n_rows, size_type n_columns,
                                                         const IndexArray &rows, const IndexArray &columns,
                                                         const ValueArray &values, const Executor &executor)
{
  const auto n_entries = rows.size ? rows.size : columns.size ? columns.size : values.size;
  require(n_entries.has_value(),
          "three plain pointers do not say how many triplets there are: pass a std::span");
  MappedPattern mapped = import_coordinates(n_rows, n_columns, *n_entries, rows, columns, executor);
  return {std::move(mapped), values.to_device<Number>(*n_entries, executor, "values")};
}

template <typename Number>
auto SparseMatrix<Number>::stored() const -> Storage &
{
  require(storage != nullptr, "the matrix has not been initialised, or has been moved from");
  return *storage;
}

template <typename Number>
void SparseMatrix<Number>::values_changed()
{
  Storage &s = stored();
  if (s.product.layout->tiles)
    fill_values(s.product, CsrValue<Number>{s.csr.values.data()});
  if (s.transpose.storage)
  {
    s.to_transpose.gather(s.transpose.storage->csr.values, s.csr.values.data());
    s.transpose.values_changed();
  }
}

template <typename Number>
void SparseMatrix<Number>::update_values(const ValueArray &values)
{
  Storage &s = stored();
  const std::size_t n_given = s.from_given.n_given(*s.csr.pattern);
  if (s.from_given.is_identity())
    values.copy_to_device(s.csr.values, "values");
  else
    s.from_given.gather(s.csr.values, values.to_device<Number>(n_given, executor(), "values").data());
  values_changed();
}

template <typename Number>
void SparseMatrix<Number>::modify_values(FunctionRef<void(Buffer<Number> &)> modify)
{
  auto values = Buffer<Number>::wrap(stored().csr.values.data(), n_nonzero_elements(), executor());
  modify(values);
  values_changed();
}

template <typename Number>
auto SparseMatrix<Number>::values_as_vector() const -> Vector
{
  return Vector::wrap(stored().csr.values.data(), n_nonzero_elements(), executor());
}

template <typename Number>
SparseMatrix<Number> &SparseMatrix<Number>::operator*=(Number factor)
{
  values_as_vector() *= factor;
  values_changed();
  return *this;
}

template <typename Number>
SparseMatrix<Number> &SparseMatrix<Number>::operator/=(Number divisor)
{
  values_as_vector() /= divisor;
  values_changed();
  return *this;
}

template <typename Number>
SparseMatrix<Number> SparseMatrix<Number>::transposed(EntryMap &map) const
{
  MappedPattern mapped = transpose_pattern(*csr().pattern);
  Buffer<Number> values(n_nonzero_elements(), executor());
  mapped.map.gather(values, csr().values.data());
  map = std::exchange(mapped.map, {});
  return {std::move(mapped), std::move(values)};
}

template <typename Number>
SparseMatrix<Number> SparseMatrix<Number>::transpose() const
{
  EntryMap unused;
  return transposed(unused);
}

template <typename Number>
const SparseMatrix<Number> &SparseMatrix<Number>::kept_transpose() const
{
  Storage &s = stored();
  const std::scoped_lock lock(s.transpose_mutex);
  if (!s.transpose.storage)
    s.transpose = transposed(s.to_transpose);
  return s.transpose;
}

template <typename Number>
auto SparseMatrix<Number>::m() const -> size_type
{
  return storage ? storage->csr.pattern->n_rows : 0;
}

template <typename Number>
auto SparseMatrix<Number>::n() const -> size_type
{
  return storage ? storage->csr.pattern->n_columns : 0;
}

template <typename Number>
auto SparseMatrix<Number>::n_nonzero_elements() const -> size_type
{
  return storage ? storage->csr.values.size() : 0;
}

template <typename Number>
const Executor &SparseMatrix<Number>::executor() const
{
  return storage ? storage->csr.executor() : default_executor();
}

template <typename Number>
const CsrMatrix<Number> &SparseMatrix<Number>::csr() const
{
  return stored().csr;
}

template <typename Number>
const ProductMatrix<Number> &SparseMatrix<Number>::product_form() const
{
  return stored().product;
}

template <typename Number>
std::size_t SparseMatrix<Number>::memory_consumption() const
{
  if (!storage)
    return 0;
  const Storage &s = *storage;
  return s.csr.pattern->bytes() + s.csr.values.bytes() + s.from_given.bytes() + s.product.layout->bytes() +
         (s.product.layout->tiles ? s.product.values.bytes() : 0) + s.to_transpose.bytes() +
         s.transpose.memory_consumption();
}

template class SparseMatrix<float>;
template class SparseMatrix<double>;
} // namespace fela::CUDAWrappers
