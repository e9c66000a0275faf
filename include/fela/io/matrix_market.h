#pragma once

#include <fela/base/types.h>
#include <fela/lac/sparse_matrix.h>
#include <fela/lac/vector.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace fela::internal
{
template <typename T>
struct NonZeroingAllocator : std::allocator<T>
{
  NonZeroingAllocator() = default;

  template <typename U>
  NonZeroingAllocator(const NonZeroingAllocator<U> &)
  {}

  template <typename U>
  void construct(U *place)
  {
    ::new (place) U;
  }
};
} // namespace fela::internal

/// Matrix Market files in all their real forms, plain or gzipped; see doc/files.md.
/// A file that is damaged, complex or unreadable throws InvalidInput, naming the file and the line.
namespace fela::MatrixMarket
{
/// A std::vector whose resize(n) leaves new elements unset, so that many threads can be the first to touch
/// them.
template <typename T>
using Array = std::vector<T, internal::NonZeroingAllocator<T>>;

/// Called now and then, on the reading thread, with the fraction of the file that has been read.
using Progress = std::function<void(double)>;

/// A matrix as a list of entries, counted from 0. A position may occur more than once: such values add up.
struct Triplets
{
  std::size_t n_rows = 0;
  std::size_t n_columns = 0;
  Array<Index> rows;
  Array<Index> columns;
  Array<double> values;
};

/// A matrix with all its values, column after column.
struct Dense
{
  std::size_t n_rows = 0;
  std::size_t n_columns = 0;
  Array<double> values;
};

/// Reads the entries in the order of the file, followed by their mirror images if it stores one triangle.
/// Zeros are kept if the file is in coordinate format, and dropped if it is in array format.
Triplets read(const std::filesystem::path &path, const Progress &progress = {});

/// Reads all values, from either format.
Dense read_dense(const std::filesystem::path &path, const Progress &progress = {});

/// Reads a matrix into an executor's memory, summing repeated entries.
template <typename Number = double>
CUDAWrappers::SparseMatrix<Number> read_matrix(const std::filesystem::path &path,
                                               const Executor &executor = default_executor(),
                                               const Progress &progress = {});

/// Reads a file of one column or one row into an executor's memory.
template <typename Number = double>
DeviceVector<Number> read_vector(const std::filesystem::path &path,
                                 const Executor &executor = default_executor(),
                                 const Progress &progress = {});

/// Writes values that lie column after column in host memory, in array format.
///
/// Every write() gives a file that reads back exactly, gzipped if the name ends in ".gz".
/// If it throws, an earlier file of that name is left as it was.
/// @{
void write(const std::filesystem::path &path, std::size_t n_rows, std::size_t n_columns,
           std::span<const double> values);
void write(const std::filesystem::path &path, std::size_t n_rows, std::size_t n_columns,
           std::span<const float> values);
/// @}

/// Writes CSR arrays that lie in host memory, in coordinate format.
/// @{
void write(const std::filesystem::path &path, std::size_t n_rows, std::size_t n_columns,
           std::span<const Offset> row_starts, std::span<const Index> columns,
           std::span<const double> values);
void write(const std::filesystem::path &path, std::size_t n_rows, std::size_t n_columns,
           std::span<const Offset> row_starts, std::span<const Index> columns, std::span<const float> values);
/// @}

/// Writes a matrix in coordinate format.
template <typename Number>
void write(const std::filesystem::path &path, const CUDAWrappers::SparseMatrix<Number> &matrix);

/// Writes a vector as an array of one column.
template <typename Number>
void write(const std::filesystem::path &path, const DeviceVector<Number> &vector);
} // namespace fela::MatrixMarket
