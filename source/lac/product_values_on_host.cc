#include "base/wide_vectors.h"
#include "lac/host_stretches.h"
#include "lac/product_on_host.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

namespace fela::internal
{
namespace
{
constexpr Index band_rows = 8;

/// Without a branch, as none could be predicted.
double zero_unless(bool condition, double value)
{
  return std::bit_cast<double>(std::bit_cast<std::int64_t>(value) & -std::int64_t{condition});
}

/// A number for each row of a band.
struct alignas(64) BandValues
{
  double &operator[](Index row) { return reinterpret_cast<double *>(this)[row]; }

  Wide<double> first_half, second_half;
};

/// Neighbouring rows of A reach mostly the same rows of B. So a band of them, each in a lane of a vector,
/// visits each of those only once.
class BandProduct
{
public:
  BandProduct(const BlockCsr &left, const BlockCsr &right, BlockCsr &product, const EntryFilter &entries)
      : A(left.view()), B(right.view()), C(product.view()), filter(entries),
        last_entry(right.pattern->n_rows), sums(product.pattern->n_columns)
  {}

  /// Returns whether all results are finite. If not, rows may have taken a NaN from entries that they lack.
  bool compute(Index first, Index end)
  {
    // The rows of B are looked up beforehand, so that a mispredicted end of one is soon put right.
    const Index *columns = A.columns + A.begin(first);
    const std::span<Merged> entries = merge_rows(first, end);
    for (Merged &entry : entries)
    {
      entry.begin = B.begin(columns[entry.number]);
      entry.length = B.length(columns[entry.number]);
      read_ahead(B.columns, entry.begin);
      read_ahead(B.values, entry.begin);
    }
    for (const Merged &entry : entries)
      add_row_of_B(entry.begin, entry.begin + entry.length, weights[entry.number]);
    for (Index row = first; row < end; ++row)
      for (Offset k = C.begin(row), row_end = C.end(row); k < row_end; ++k)
        C.values[k] = std::exchange(sums[C.columns[k]][row - first], 0);
    return std::all_of(C.values + C.begin(first), C.values + C.begin(end),
                       [](double c) { return std::isfinite(c); });
  }

private:
  struct Merged
  {
    Index number; ///< Among the band's entries.
    Index length; ///< Of its row of B.
    Offset begin;
  };

  /// Returns the band's last entry in each of its columns, and gives it all the values of that column.
  std::span<Merged> merge_rows(Index first, Index end)
  {
    const Offset start = A.begin(first);
    const Index *columns = A.columns + start;
    weights.resize(std::max<std::size_t>(weights.size(), A.begin(end) - start));
    merged.resize(weights.size());
    for (Index row = first; row < end; ++row)
      for (Offset i = A.begin(row) - start, stop = i + filter.length(A, row); i < stop; ++i)
        last_entry[columns[i]] = static_cast<Index>(i);

    std::size_t n_merged = 0;
    for (Index row = first; row < end; ++row)
    {
      const Index n = filter.length(A, row);
      const Offset stop = A.begin(row) - start + n;
      for (Offset i = stop - n; i < stop; ++i)
      {
        const Index entry = last_entry[columns[i]];
        weights[entry][row - first] += zero_unless(filter.admits(start + i), A.values[start + i]);
        merged[n_merged].number = entry;
        n_merged += entry == i;
      }
      if (n > 0)
        weights[last_entry[columns[stop - 1]]][row - first] *= filter.weight(n - 1, n);
    }
    return {merged.data(), n_merged};
  }

  /// Clears the weights.
  void add_row_of_B(Offset begin, Offset end, BandValues &weight)
  {
    const Wide<double> first = weight.first_half, second = weight.second_half;
    weight.first_half = weight.second_half = Wide<double>{};
    for (Offset k = begin; k < end; ++k)
    {
      BandValues &sum = sums[B.columns[k]];
      const double value = B.values[k];
      sum.first_half += first * value;
      sum.second_half += second * value;
    }
  }

  BlockView<const double> A, B;
  BlockView<double> C;
  EntryFilter filter;
  ZeroedTable<Index> last_entry;
  ZeroedTable<BandValues> sums;
  std::vector<BandValues> weights;
  std::vector<Merged> merged;
};

/// Returns false, having stopped, at a result that is not finite.
bool add_scalar_rows(const BlockCsr &A, const BlockCsr &B, BlockCsr &C, const EntryFilter &filter,
                     Index first, Index end)
{
  BandProduct product(A, B, C, filter);
  for (Index band = first; band < end; band += band_rows)
    if (!product.compute(band, std::min(end, band + band_rows)))
      return false;
  return true;
}

/// For a B that has at most one entry in each row, so that a band would save nothing.
void add_single_entries(const BlockCsr &left, const BlockCsr &right, const Index *single_columns,
                        BlockCsr &product, const EntryFilter filter, Index first, Index end)
{
  const BlockView<const double> A = left.view(), B = right.view();
  const BlockView<double> C = product.view();
  const auto none = static_cast<Index>(product.pattern->n_columns);
  const ZeroedTable<double> sums(none);
  for (Index row = first; row < end; ++row)
  {
    const Offset begin = A.begin(row);
    for (Index i = 0, n = filter.length(A, row); i < n; ++i)
      if (const Index other = A.columns[begin + i], column = single_columns[other]; column != none)
        sums[column] += zero_unless(filter.admits(begin + i),
                                    filter.weight(i, n) * A.values[begin + i] * B.values[B.begin(other)]);
    for (Offset k = C.begin(row), row_end = C.end(row); k < row_end; ++k)
      C.values[k] = std::exchange(sums[C.columns[k]], 0);
  }
}

/// c += a b for blocks whose rows lie the given strides apart.
struct AnyBlocks
{
  int height, inner, width;

  void add(double *c, Offset c_stride, double weight, const double *a, Offset a_stride, const double *b,
           Offset b_stride) const
  {
    for (int r = 0; r < height; ++r)
      for (int s = 0; s < width; ++s)
      {
        double sum = 0;
        for (int t = 0; t < inner; ++t)
          sum += a[r * a_stride + t] * b[t * b_stride + s];
        c[r * c_stride + s] += weight * sum;
      }
  }
};

/// The same with sizes that are known in advance, and each row in two vectors.
template <int known_height, int known_inner, int known_width>
struct KnownBlocks
{
  static constexpr int height = known_height, inner = known_inner, width = known_width;

  static void add(double *c, Offset c_stride, double weight, const double *a, Offset a_stride,
                  const double *b, Offset b_stride)
  {
    constexpr int split = width * 2 / 3;
    const auto add_part = [&]<int n>(int first) {
      Wide<double, n> of_b[inner];
      for (int t = 0; t < inner; ++t)
        std::memcpy(&of_b[t], b + t * b_stride + first, sizeof of_b[t]);
      for (int r = 0; r < height; ++r)
      {
        Wide<double, n> sum = a[r * a_stride] * of_b[0], of_c;
        for (int t = 1; t < inner; ++t)
          sum += a[r * a_stride + t] * of_b[t];
        std::memcpy(&of_c, c + r * c_stride + first, sizeof of_c);
        of_c += weight * sum;
        std::memcpy(c + r * c_stride + first, &of_c, sizeof of_c);
      }
    };
    add_part.template operator()<split>(0);
    add_part.template operator()<width - split>(split);
  }
};

template <typename Blocks>
void add_block_rows(Blocks blocks, const BlockCsr &left, const BlockCsr &right, BlockCsr &product,
                    const EntryFilter &filter, Index first, Index end)
{
  const BlockView<const double> A = left.view(), B = right.view();
  const BlockView<double> C = product.view();
  const int height = blocks.height, inner = blocks.inner, width = blocks.width;
  const ZeroedTable<Index> place(product.pattern->n_columns);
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
      const double *a = A.values + A.begin(row) * height * inner + Offset{i} * inner;
      const double *b = B.values + B.begin(other) * inner * width;
      const double weight = filter.weight(i, n);
      for (const Index column : std::span(B.columns + B.begin(other), length))
      {
        blocks.add(sums + place[column], c_stride, weight, a, a_stride, b, Offset{length} * width);
        b += width;
      }
    }
  }
}
} // namespace

void multiply_values_on_host(const BlockCsr &A, const BlockCsr &B, const EntryFilter &filter, BlockCsr &C)
{
  const bool is_scalar = A.is_scalar() && B.is_scalar();
  const Buffer<Index> single_columns = is_scalar ? find_single_columns(*B.pattern) : Buffer<Index>();
  Stretches(*A.pattern, band_rows).for_each([&](std::size_t, Index first, Index end) {
    const auto add = [&](auto blocks) {
      const bool fits = A.height == blocks.height && A.width == blocks.inner && B.width == blocks.width;
      if (fits)
        call_widest([&](auto) { add_block_rows(blocks, A, B, C, filter, first, end); });
      return fits;
    };
    if (!single_columns.empty())
      add_single_entries(A, B, single_columns.data(), C, filter, first, end);
    else if (is_scalar)
    {
      bool is_finite = true;
      call_widest([&](auto) { is_finite = add_scalar_rows(A, B, C, filter, first, end); });
      if (!is_finite)
        add(AnyBlocks{1, 1, 1});
    }
    else // the known sizes are those of elasticity, in three dimensions and in two
      add(KnownBlocks<3, 3, 6>{}) || add(KnownBlocks<6, 3, 6>{}) || add(KnownBlocks<6, 6, 6>{}) ||
          add(KnownBlocks<2, 2, 3>{}) || add(KnownBlocks<3, 2, 3>{}) || add(KnownBlocks<3, 3, 3>{}) ||
          add(AnyBlocks{A.height, A.width, B.width});
  });
}
} // namespace fela::internal
