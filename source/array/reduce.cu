#include "array/operations.h"
#include "array/segments.h"

#include <fela/base/parallel_teams.h>

namespace fela::internal
{
namespace
{
/// A team takes several segments, and several elements of each at a time, so that a thread has many loads
/// under way however short the lines are.
template <typename Reader, typename Writer>
struct ReduceSegments
{
  using Element = typename Reader::Element;
  using Operator = typename Reader::Operator;
  using Total = typename Operator::value_type;
  static constexpr int n_segments = 4;
  static constexpr int n_loads = 4;

  Segments segments;
  const Element *input;
  Reader reader;
  Writer writer;
  Total *partials; ///< If not null, these take the totals instead of the writer.

  FELA_HOST_DEVICE std::size_t n_teams() const { return (segments.count + n_segments - 1) / n_segments; }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t number) const
  {
    const Element *first[n_segments];
    int length[n_segments];
    Total total[n_segments];
    for (int s = 0; s < n_segments; ++s)
    {
      const std::size_t segment = number + s * n_teams();
      const bool exists = segment < segments.count;
      const Offsets start = segments.start(exists ? segment : 0);
      const std::ptrdiff_t rest = static_cast<std::ptrdiff_t>(segments.line.extent) - start.along;
      first[s] = input + start.input;
      length[s] = exists ? static_cast<int>(std::min<std::ptrdiff_t>(rest, segments.tile_length)) : 0;
      total[s] = Operator::identity();
    }

    const int step = team.size * segments.fold;
    for (int batch = team.rank; batch < segments.tile_length; batch += n_loads * step)
    {
      Element loaded[n_loads][n_segments]{};
      for (int l = 0, k = batch; l < n_loads; ++l, k += step)
        for (int s = 0; s < n_segments; ++s)
          if (k < length[s])
            loaded[l][s] = first[s][k * segments.line.step.input];
      for (int l = 0, k = batch; l < n_loads; ++l, k += step)
        for (int s = 0; s < n_segments; ++s)
          if (k < length[s])
            reader.add(total[s], loaded[l][s], k);
    }

    if (team.size > 1)
#ifdef __CUDA_ARCH__
#pragma unroll // or the totals would leave the registers
#endif
      for (int s = 0; s < n_segments; ++s)
        total[s] = team.reduce(total[s], Operator{});
    for (int s = 0; s < n_segments; ++s)
      if (const std::size_t segment = number + s * n_teams(); segment < segments.count && team.is_leader())
        store(segment, total[s]);
  }

  FELA_HOST_DEVICE void store(std::size_t segment, Total total) const
  {
    const Offsets start = segments.start(segment);
    if constexpr (std::is_same_v<Reader, ReadExtremes<Element>>)
      total.position = start.position + total.position * segments.line.step.position;
    if (partials != nullptr)
      partials[segment] = total;
    else
      writer(total, start);
  }
};

template <typename Reader>
using Partials = Buffer<typename Reader::Operator::value_type>;

template <typename Reader, typename Writer>
void reduce_segments(const Executor &executor, const Segments &segments, const void *input,
                     const Reader &reader, const Writer &writer, Partials<Reader> &partials)
{
  const ReduceSegments<Reader, Writer> body{segments, static_cast<const typename Reader::Element *>(input),
                                            reader, writer, partials.data()};
  parallel_teams(executor, body.n_teams(), Lanes{segments.lanes}, body);
}

template <typename Reader, typename Writer>
void reduce_lines(const Executor &executor, const Lines &lines, const void *input, const Reader &reader,
                  const Writer &writer)
{
  const Segments segments(lines);
  Partials<Reader> partials(executor);
  if (segments.per_line > 1)
    partials = Partials<Reader>(segments.count, executor);
  reduce_segments(executor, segments, input, reader, writer, partials);
  if (!partials.empty())
    reduce_lines(executor, segments.lines_of_partials(), partials.data(),
                 ReadPartials<typename Reader::Operator>{}, writer);
}

/// Calls `run(reader, writer)` with those of a reduction.
template <typename T, typename Run>
void with_operations(const Reducer<T> &task, const Lines &lines, void *values, void *indices, const Run &run)
{
  using Number = std::conditional_t<std::is_floating_point_v<T>, T, std::uint64_t>;
  const WriteNumbers<Number> write_numbers{static_cast<Number *>(values)};
  const T nan = task.nan.value_or(std::numeric_limits<T>::quiet_NaN());
  const bool is_min = task.reduction == Reduction::min;
  switch (task.reduction)
  {
  case Reduction::sum:
    return run(ReadNumbers<T, Sum<Wide<T>>>{nan}, write_numbers);
  case Reduction::product:
    return run(ReadNumbers<T, Product<Wide<T>>>{nan}, write_numbers);
  case Reduction::min:
  case Reduction::max:
    require(lines.line.extent > 0, "there is no ", is_min ? "minimum" : "maximum", " of no elements");
    return run(ReadExtremes<T>{nan, is_min},
               WriteExtremes<T>{static_cast<T *>(values), static_cast<std::int64_t *>(indices), is_min});
  case Reduction::any:
  case Reduction::all:
  case Reduction::count:
    return run(ReadCounts<T>{nan, task.reduction == Reduction::all}, WriteCounts{values, task.reduction});
  }
}
} // namespace

template <Reducible T>
void Reducer<T>::along(int dimension, const AnyView &values, const AnyView &indices) const
{
  const Lines lines = lines_along(input, dimension, values, indices);
  with_operations(*this, lines, values.data, indices.data, [&](const auto &reader, const auto &writer) {
    reduce_lines(executor, lines, input.data, reader, writer);
  });
}

template <Reducible T>
void Reducer<T>::whole(void *value, std::int64_t *index) const
{
  const Lines lines = lines_of_whole(input, index != nullptr);
  with_operations(*this, lines, value, index, [&]<typename Reader>(const Reader &reader, const auto &writer) {
    using Operator = typename Reader::Operator;
    const Segments segments(lines);
    Partials<Reader> partials(segments.count, executor);
    reduce_segments(executor, segments, input.data, reader, writer, partials);
    writer(parallel_reduce(executor, partials.size(),
                           entrywise(ReadPartials<Operator>{}, partials.const_data()), Operator{}),
           Offsets{});
  });
}

template struct Reducer<float>;
template struct Reducer<double>;
template struct Reducer<std::uint8_t>;
template struct Reducer<std::int32_t>;
template struct Reducer<std::uint32_t>;
template struct Reducer<std::int64_t>;
template struct Reducer<std::uint64_t>;
} // namespace fela::internal
