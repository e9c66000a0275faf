// Reading into and writing from an executor's memory.

#include "io/matrix_market/read.h"

#include <fela/lac/array_argument.h>

namespace fela::MatrixMarket
{
using CUDAWrappers::SparseMatrix;
using Path = std::filesystem::path;

template <typename Number>
SparseMatrix<Number> read_matrix(const Path &path, const Executor &executor, const Progress &progress)
{
  Parser parser(path, std::numeric_limits<Number>::max());
  const Triplets entries = read(parser, progress);
  return SparseMatrix<Number>::from_triplets(entries.n_rows, entries.n_columns, entries.rows, entries.columns,
                                             entries.values, executor);
}

template <typename Number>
DeviceVector<Number> read_vector(const Path &path, const Executor &executor, const Progress &progress)
{
  Parser parser(path, std::numeric_limits<Number>::max());
  const Header &header = parser.header();
  if (header.n_rows != 1 && header.n_columns != 1)
    parser.refuse_sizes("a vector has one column or one row, but this is a ", header.n_rows, " x ",
                        header.n_columns, " matrix");
  const Array<double> values = read_dense(parser, progress).values;
  return DeviceVector<Number>(ValueArray(values).to_device<Number>(values.size(), executor, "values"));
}

template <typename Number>
void write(const Path &path, const SparseMatrix<Number> &matrix)
{
  const CsrMatrix<Number> &csr = matrix.csr();
  write(path, matrix.m(), matrix.n(), csr.pattern->row_starts.to_host(), csr.pattern->columns.to_host(),
        csr.values.to_host());
}

template <typename Number>
void write(const Path &path, const DeviceVector<Number> &vector)
{
  write(path, vector.size(), 1, vector.to_host());
}

template SparseMatrix<float> read_matrix(const Path &, const Executor &, const Progress &);
template SparseMatrix<double> read_matrix(const Path &, const Executor &, const Progress &);
template DeviceVector<float> read_vector(const Path &, const Executor &, const Progress &);
template DeviceVector<double> read_vector(const Path &, const Executor &, const Progress &);
template void write(const Path &, const SparseMatrix<float> &);
template void write(const Path &, const SparseMatrix<double> &);
template void write(const Path &, const DeviceVector<float> &);
template void write(const Path &, const DeviceVector<double> &);
} // namespace fela::MatrixMarket
