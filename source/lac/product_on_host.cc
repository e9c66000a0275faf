#include "lac/product_on_host.h"

#include <fela/base/scan_and_sort.h>

#include <algorithm>
#include <span>
#include <vector>

namespace fela::internal
{
namespace
{
/// A stretch of the rows of A for each thread that has enough to do.
struct Stretches
{
  explicit Stretches(const CsrPattern &left)
      : A(left), count(std::clamp<std::size_t>(A.n_entries() / 2000, 1, A.executor().n_threads()))
  {}

  /// Calls `work(stretch, first row, end row)`.
  template <typename Work>
  void for_each(const Work &work) const
  {
    for_each_chunk(A.executor().n_threads(), count,
                   [&](std::size_t s) { work(s, A.n_rows * s / count, A.n_rows * (s + 1) / count); });
  }

  const CsrPattern &A;
  std::size_t count;
};

void append_sorted(const Index *distinct, Index n, std::vector<Index> &list)
{
  list.insert(list.end(), distinct, distinct + n);
  Index *sorted = list.data() + list.size() - n;
  if (n > 64)
    return std::sort(sorted, sorted + n);
  // Counting has no branch to mispredict.
  for (Index i = 0; i < n; ++i)
  {
    Index n_smaller = 0;
    for (Index j = 0; j < n; ++j)
      n_smaller += distinct[j] < distinct[i];
    sorted[n_smaller] = distinct[i];
  }
}

/// Returns the columns of some rows of the product, and writes the rows' lengths.
std::vector<Index> find_columns(PatternView A, PatternView B, std::size_t n_columns, EntryFilter filter,
                                Index first, Index end, Offset *lengths)
{
  std::vector<Index> columns, last_row_with(n_columns, -1), found(n_columns);
  for (Index row = first; row < end; ++row)
  {
    Index n = 0;
    for (Offset k = A.begin(row), row_end = k + filter.length(A, row); k < row_end; ++k)
      if (filter.admits(k))
        for (const Index column : std::span(B.columns + B.begin(A.columns[k]), B.length(A.columns[k])))
          if (last_row_with[column] != row)
          {
            last_row_with[column] = row;
            found[n++] = column;
          }
    append_sorted(found.data(), n, columns);
    lengths[row] = n;
  }
  return columns;
}

/// The blocks of A are `height` × `inner`, and those of B `inner` × `width`. A size of 0 is not known in
/// advance.
template <int known_height, int known_inner, int known_width>
void add_rows(const BlockCsr &left, const BlockCsr &right, BlockCsr &product, const EntryFilter &filter,
              Index first, Index end)
{
  const BlockView<const double> A = left.view(), B = right.view();
  const BlockView<double> C = product.view();
  const int height = known_height > 0 ? known_height : A.height,
            inner = known_inner > 0 ? known_inner : A.width, width = known_width > 0 ? known_width : B.width;
  std::vector<Index> place(product.pattern->n_columns);
  for (Index row = first; row < end; ++row)
  {
    const Offset a_stride = Offset{A.length(row)} * inner, c_stride = Offset{C.length(row)} * width;
    double *sums = C.values + C.begin(row) * height * width;
    std::fill_n(sums, c_stride * height, 0);
    for (Index j = 0; j < C.length(row); ++j)
      place[C.columns[C.begin(row) + j]] = j * width;

    for (Index i = 0, n = filter.length(A, row); i < n; ++i)
    {
      if (!filter.admits(A.begin(row) + i))
        continue;
      const Index other = A.columns[A.begin(row) + i], length = B.length(other);
      const Index *columns = B.columns + B.begin(other);
      const double *__restrict a = A.values + A.begin(row) * height * inner + Offset{i} * inner;
      const double *__restrict b = B.values + B.begin(other) * inner * width;
      const double weight = filter.weight(i, n);
      for (Index j = 0; j < length; ++j, b += width)
      {
        double *__restrict c = sums + place[columns[j]];
        for (int r = 0; r < height; ++r)
          for (int s = 0; s < width; ++s)
          {
            double sum = c[r * c_stride + s];
            for (int t = 0; t < inner; ++t)
              sum += weight * a[r * a_stride + t] * b[Offset{t} * length * width + s];
            c[r * c_stride + s] = sum;
          }
      }
    }
  }
}
} // namespace

ProductPattern multiply_patterns_on_host(const CsrPattern &A, const CsrPattern &B, const EntryFilter &filter)
{
  const auto C = std::make_shared<CsrPattern>(
      CsrPattern{A.n_rows, B.n_columns, Buffer<Offset>(A.n_rows + 1, A.executor()), {}});
  Offset *starts = C->row_starts.data();
  const Stretches stretches(A);
  std::vector<std::vector<Index>> columns(stretches.count);
  stretches.for_each([&](std::size_t s, Index first, Index end) {
    columns[s] = find_columns(A.view(), B.view(), B.n_columns, filter, first, end, starts);
  });
  const Offset longest_row = A.n_rows > 0 ? *std::max_element(starts, starts + A.n_rows) : 0;
  counts_to_starts(C->row_starts);
  C->columns = Buffer<Index>(starts[A.n_rows], A.executor());
  stretches.for_each([&](std::size_t s, Index first, Index) {
    std::ranges::copy(columns[s], C->columns.data() + starts[first]);
  });
  return {C, static_cast<Index>(longest_row)};
}

void multiply_values_on_host(const BlockCsr &A, const BlockCsr &B, const EntryFilter &filter, BlockCsr &C)
{
  const auto has_sizes = [&](int height, int inner, int width) {
    return A.height == height && A.width == inner && B.width == width;
  };
  // Scalars, and the levels of elasticity in three dimensions.
  const auto add = has_sizes(1, 1, 1)   ? add_rows<1, 1, 1>
                   : has_sizes(3, 3, 6) ? add_rows<3, 3, 6>
                   : has_sizes(6, 3, 6) ? add_rows<6, 3, 6>
                   : has_sizes(6, 6, 6) ? add_rows<6, 6, 6>
                                        : add_rows<0, 0, 0>;
  Stretches(*A.pattern).for_each([&](std::size_t, Index first, Index end) {
    add(A, B, C, filter, first, end);
  });
}
} // namespace fela::internal
