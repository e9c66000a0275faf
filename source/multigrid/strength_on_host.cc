#include "base/wide_vectors.h"
#include "lac/host_stretches.h"
#include "multigrid/row_couplings.h"

#include <vector>

// The scalar kernels of strength.cu, four entries at a time.

namespace fela::multigrid
{
namespace
{
using namespace internal;

constexpr int lanes = wide_lanes<double>;
using Columns = Wide<Index, lanes>;
using Weights = Wide<float, lanes>;

/// Calls `work(processor, row, scratch)` for each row, with room for the row's weights and a vector more.
template <typename Work>
void for_each_row_on_host(const CsrPattern &pattern, const Work &work)
{
  Stretches(pattern).for_each([&](std::size_t, Index first, Index end) {
    call_widest([&](auto processor) {
      const Work local = work;
      std::vector<float> scratch;
      for (Index row = first; row < end; ++row)
      {
        if (const std::size_t size = pattern.view().length(row) + lanes; size > scratch.size())
          scratch.resize(size);
        local(processor, row, scratch.data());
      }
    });
  });
}

/// Writes a row's weights, which are zero on the diagonal: its values after `weigh(values, k, columns)`, with
/// k the first one's position. Also returns where in the row the diagonal would lie.
template <typename Processor, typename Weigh>
std::pair<RowCouplings, Index> weigh_row(Processor processor, const BlockView<const double> &A,
                                         Offset n_entries, Index row, float *weights, const Weigh &weigh)
{
  Weights largest{}, opposing{}, agreeing{};
  Columns before{};
  for (Offset k = A.begin(row), end = A.end(row); k < end; k += lanes, weights += lanes)
  {
    Columns columns{};
    Wide<double> values{};
    read_ahead(A.values + k);
    load_before(processor, columns, A.columns + k, A.columns + n_entries);
    load_before(processor, values, A.values + k, A.values + n_entries);
    weigh(values, k, columns);
    const Columns is_inside = Columns{0, 1, 2, 3} < static_cast<Index>(end - k);
    const Weights weight =
        (is_inside & (columns != row)) ? __builtin_convertvector(values, Weights) : Weights{};
    const Weights positive = weight > 0 ? weight : Weights{};
    std::memcpy(weights, &weight, sizeof weight);
    largest = positive > largest ? positive : largest;
    opposing += positive;
    agreeing += positive - weight;
    before -= is_inside & (columns < row);
  }
  const auto lane = [&](int i) { return RowCouplings{largest[i], opposing[i], agreeing[i]}; };
  return {(lane(0) + lane(2)) + (lane(1) + lane(3)), before[0] + before[1] + before[2] + before[3]};
}
} // namespace

void measure_rows_on_host(const CsrPattern &pattern, const MeasureRow &operands)
{
  const auto n_entries = static_cast<Offset>(pattern.n_entries());
  for_each_row_on_host(pattern, [n_entries, own = operands](auto processor, Index row, float *weights) {
    const auto weigh = [&, row_factor = -own.scale[row]](Wide<double> &values, Offset k,
                                                         const Columns &columns) {
      Wide<double> other{};
      if (own.mirrored_values != nullptr)
      {
        load_before(processor, other, own.mirrored_values + k, own.mirrored_values + n_entries);
        values = (values + other) / 2;
      }
      gather(other, [&](int i) { return own.scale[columns[i]]; });
      values = row_factor * values * (other < 0 ? -other : other);
    };
    own.store_threshold(Team{}, row, weigh_row(processor, own.A, n_entries, row, weights, weigh).first);
    std::copy_n(weights, own.A.length(row), own.weights + own.A.begin(row));
  });
}

void filter_rows_on_host(const CsrPattern &pattern, const FilterOperands &operands)
{
  const auto n_entries = static_cast<Offset>(pattern.n_entries());
  for_each_row_on_host(pattern, [n_entries, own = operands](auto processor, Index row, float *weights) {
    const auto [couplings, diagonal] = weigh_row(
        processor, own.A, n_entries, row, weights,
        [factor = own.row_factor(row)](Wide<double> &values, Offset, const Columns &) { values *= factor; });
    const float least = own.least_kept_weight(row, couplings);
    const Offset begin = own.A.begin(row);
    const Index length = own.A.length(row);
    std::uint8_t *__restrict keeps = own.keeps + begin;
    for (Index j = 0; j < length; ++j)
      keeps[j] = weights[j] >= least;
    if (diagonal < length && own.A.columns[begin + diagonal] == row)
      keeps[diagonal] = 1;
  });
}
} // namespace fela::multigrid
