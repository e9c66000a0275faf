#include <fela/base/atomics.h>
#include <fela/base/streaming.h>
#include <fela/lac/kernels.h>
#include <fela/lac/permutation.h>
#include <fela/lac/rows.h>

#include <algorithm>

namespace fela
{
namespace
{
namespace kernel = LinearAlgebra::CUDAWrappers::kernel;

struct Invert
{
  const Index *old_of_new;
  Index *new_of_old;
  std::size_t n;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    if (static_cast<std::size_t>(old_of_new[i]) < n)
      atomic_max(new_of_old[old_of_new[i]], static_cast<Index>(i));
  }
};

struct IsMissing
{
  FELA_HOST_DEVICE Index operator()(Index new_index) const { return new_index < 0; }
};

struct ExpandNodes
{
  const Index *old_nodes;
  Index block_size;
  Index *old_indices;

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    const auto i = static_cast<Index>(position);
    old_indices[i] = old_nodes[i / block_size] * block_size + i % block_size;
  }
};

struct LengthOfRow
{
  PatternView pattern;
  FELA_HOST_DEVICE void operator()(Offset &length, Index row) const { length = pattern.length(row); }
};

/// Copies a row, placing each entry by the number of new columns below its own.
template <typename Number>
struct MoveRow
{
  CsrView<Number> A;
  const Index *old_of_new;
  const Index *new_of_old;
  Index longest_sorted;
  const Offset *row_starts;
  Index *columns;
  Number *values;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const Offset from = A.begin(old_of_new[row]), to = row_starts[row];
    const auto length = static_cast<Index>(row_starts[row + 1] - to);
    const bool sorts = length <= longest_sorted;
    Index *new_columns = sorts ? team.scratch<Index>() : columns + to;
    for (Index k = team.rank; k < length; k += team.size)
      new_columns[k] = new_of_old[load_once(A.columns + from + k)];
    team.sync();

    for (Index k = team.rank; k < length; k += team.size)
    {
      const Number value = load_once(A.values + from + k);
      const Index column = new_columns[k];
      Index place = sorts ? 0 : k;
      if (sorts)
        for (Index j = 0; j < length; ++j)
          place += new_columns[j] < column;
      columns[to + place] = column;
      values[to + place] = value;
    }
  }
};
} // namespace

Permutation::Permutation(Buffer<Index> old_indices)
    : old_of_new(std::move(old_indices)),
      new_of_old(Buffer<Index>::filled_with_bytes(0xff, size(), old_of_new.executor()))
{
  const Executor &executor = old_of_new.executor();
  parallel_for(executor, size(), Invert{old_of_new.data(), new_of_old.data(), size()});
  const Index missing =
      parallel_reduce(executor, size(), entrywise(IsMissing{}, new_of_old.const_data()), Sum<Index>{});
  require(missing == 0, "this is no permutation: ", missing, " of the numbers below ", size(),
          " are missing");
}

Permutation Permutation::with_blocks(unsigned block_size) const
{
  require(block_size > 0 && size() * block_size <= max_rows, "cannot number ", size(), " nodes of ",
          block_size, " unknowns each");
  Buffer<Index> old_indices(size() * block_size, old_of_new.executor());
  parallel_for(old_indices.executor(), old_indices.size(),
               ExpandNodes{old_of_new.data(), static_cast<Index>(block_size), old_indices.data()});
  return Permutation(std::move(old_indices));
}

template <typename Number>
DeviceVector<Number> Permutation::apply(const DeviceVector<Number> &v) const
{
  v.require_layout(size(), old_of_new.executor(), "the vector to renumber");
  Buffer<Number> renumbered(size(), v.executor());
  kernel::gather(renumbered.data(), old_of_new.data(), v.data(), size(), v.executor());
  return DeviceVector<Number>(std::move(renumbered));
}

template <typename Number>
void Permutation::undo(DeviceVector<Number> &dst, const DeviceVector<Number> &src) const
{
  src.require_layout(size(), old_of_new.executor(), "the renumbered vector");
  dst.require_layout(size(), old_of_new.executor(), "the vector in the old numbering");
  require(size() == 0 || dst.data() != src.data(), "a vector cannot be renumbered in place");
  kernel::gather(dst.data(), new_of_old.data(), src.data(), size(), src.executor());
}

template <typename Number>
CsrMatrix<Number> Permutation::apply(const CsrMatrix<Number> &A) const
{
  const CsrPattern &old = *A.pattern;
  const Executor &executor = old.executor();
  require(old.n_rows == size() && old.n_columns == size(), "a permutation of ", size(), " cannot renumber a ",
          old.n_rows, " x ", old.n_columns, " matrix");
  require_same_executor(executor, old_of_new.executor());

  CsrPattern pattern{size(), size(), Buffer<Offset>(size() + 1, executor),
                     Buffer<Index>(old.n_entries(), executor)};
  parallel_for(executor, size(),
               entrywise(LengthOfRow{old.view()}, pattern.row_starts.data(), old_of_new.data()));
  counts_to_starts(pattern.row_starts);

  // An odd multiple of 4 keeps the teams of a warp in different banks of the scratch memory.
  const Index longest_sorted = static_cast<Index>(std::min(8 * old.mean_row_length(), 1024.0)) / 8 * 8 + 4;
  Lanes teams = Lanes::for_items(old.mean_row_length(), 2);
  teams.scratch_bytes = longest_sorted * sizeof(Index);
  Buffer<Number> values(old.n_entries(), executor);
  parallel_teams(executor, size(), teams,
                 MoveRow<Number>{A.view(), old_of_new.data(), new_of_old.data(), longest_sorted,
                                 pattern.row_starts.data(), pattern.columns.data(), values.data()});
  return {std::make_shared<CsrPattern>(std::move(pattern)), std::move(values)};
}

template DeviceVector<float> Permutation::apply(const DeviceVector<float> &) const;
template DeviceVector<double> Permutation::apply(const DeviceVector<double> &) const;
template void Permutation::undo(DeviceVector<float> &, const DeviceVector<float> &) const;
template void Permutation::undo(DeviceVector<double> &, const DeviceVector<double> &) const;
template CsrMatrix<float> Permutation::apply(const CsrMatrix<float> &) const;
template CsrMatrix<double> Permutation::apply(const CsrMatrix<double> &) const;
} // namespace fela
