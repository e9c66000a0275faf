#include <fela/lac/sparse_matrix.h>

#include <boost/io/ios_state.hpp>

#include <iomanip>
#include <ostream>

namespace fela::CUDAWrappers
{
namespace
{
template <typename Number>
struct HostCopy
{
  explicit HostCopy(const CsrMatrix<Number> &A)
      : row_starts(A.pattern->row_starts.to_host()), columns(A.pattern->columns.to_host()),
        values(A.values.to_host())
  {}

  std::vector<Offset> row_starts;
  std::vector<Index> columns;
  std::vector<Number> values;
};
} // namespace

template <typename Number>
void SparseMatrix<Number>::print(std::ostream &out, bool across) const
{
  const HostCopy<Number> A(csr());
  for (size_type row = 0; row < m(); ++row)
    for (Offset k = A.row_starts[row]; k < A.row_starts[row + 1]; ++k)
      out << '(' << row << ',' << A.columns[k] << ") " << A.values[k] << (across ? ' ' : '\n');
  if (across)
    out << '\n';
}

template <typename Number>
void SparseMatrix<Number>::print_formatted(std::ostream &out, unsigned precision, bool scientific,
                                           unsigned width, const char *zero_string, double denominator) const
{
  const boost::io::ios_base_all_saver restore_format(out);
  out.precision(precision);
  out << (scientific ? std::scientific : std::fixed);
  const auto field = std::setw(static_cast<int>(width > 0 ? width : precision + (scientific ? 7 : 2)));

  const HostCopy<Number> A(csr());
  for (size_type row = 0; row < m(); ++row)
  {
    Offset k = A.row_starts[row];
    for (Index column = 0; column < static_cast<Index>(n()); ++column)
      if (k < A.row_starts[row + 1] && A.columns[k] == column)
        out << field << A.values[k++] * denominator << ' '; // deal.II multiplies too, despite the name
      else
        out << field << zero_string << ' ';
    out << '\n';
  }
}

template void SparseMatrix<float>::print(std::ostream &, bool) const;
template void SparseMatrix<float>::print_formatted(std::ostream &, unsigned, bool, unsigned, const char *,
                                                   double) const;
template void SparseMatrix<double>::print(std::ostream &, bool) const;
template void SparseMatrix<double>::print_formatted(std::ostream &, unsigned, bool, unsigned, const char *,
                                                    double) const;
} // namespace fela::CUDAWrappers
