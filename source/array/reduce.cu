#include "array/operations.h"
#include "array/segments.h"

#include <fela/base/parallel_teams.h>

namespace fela::internal
{
namespace
{
template <typename Reader>
using Partial = typename OuterOperator<Reader>::value_type;

/// A team's work on one segment of `n_lines` lines.
template <int n_lines, typename Reader, typename Writer>
struct ReduceSegment
{
  using Element = typename Reader::Element;
  using Operator = typename Reader::Operator;
  using Total = typename Operator::value_type;
  static constexpr int n_loads = Segments::loads_per_thread / n_lines;

  Segments segments;
  const void *input;
  Reader reader;
  Writer writer;
  Partial<Reader> *partials = nullptr; ///< If not null, these take the totals instead of the writer.

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t segment) const
  {
    const Offsets start = segments.start(segment);
    const auto exists = [&](int line) {
      return line == 0 || start.across + line * segments.bundle_step.across < segments.extent_across;
    };
    const Element *first[n_lines];
    Total total[n_lines];
    for (int line = 0; line < n_lines; ++line)
    {
      first[line] = static_cast<const Element *>(input) + start.input +
                    (exists(line) ? line * segments.bundle_step.input : 0);
      total[line] = Operator::identity();
    }

    const int length = n_lines > 1 ? static_cast<int>(segments.line.extent) : segments.length_from(start);
    const int step = team.size * segments.fold;
    int k = team.rank;
    FELA_UNROLL_BY(1)
    for (; k + (n_loads - 1) * step < length; k += n_loads * step)
      read_batch(first, k, step, total, [](int) { return true; });
    if (k < length)
      read_batch(first, k, step, total, [&](int position) { return position < length; });

    if (team.size > 1)
    {
      FELA_UNROLL_BY(n_lines)
      for (int line = 0; line < n_lines; ++line)
        total[line] = team.reduce(total[line], Operator{});
    }
    if (!team.is_leader())
      return;
    if (n_lines == 1 && partials != nullptr)
      partials[segment] = located(total[0], start, segments.line);
    else
      for (int line = 0; line < n_lines; ++line)
        if (exists(line))
          writer(located(total[line], start, segments.line), start.plus(line, segments.bundle_step));
  }

  /// Starts all loads before it uses any.
  template <typename IsInside>
  FELA_HOST_DEVICE void read_batch(const Element *const (&first)[n_lines], int k, int step,
                                   Total (&total)[n_lines], const IsInside &is_inside) const
  {
    const std::ptrdiff_t stride = segments.line.step.input;
    std::ptrdiff_t offset = k * stride;
    Element loaded[n_loads][n_lines]{};
    for (int load = 0; load < n_loads; ++load, offset += step * stride)
      if (is_inside(k + load * step))
        for (int line = 0; line < n_lines; ++line)
          loaded[load][line] = first[line][offset];
#ifdef __CUDA_ARCH__
    __syncwarp(__activemask()); // or the compiler would delay most loads to save registers
#endif
    for (int load = 0; load < n_loads; ++load)
      if (is_inside(k + load * step))
        for (int line = 0; line < n_lines; ++line)
          reader.add(total[line], loaded[load][line], k + load * step);
  }
};

template <int n_lines, typename Reader, typename Writer>
void launch(const Executor &executor, const ReduceSegment<n_lines, Reader, Writer> &body)
{
  parallel_teams(executor, body.segments.count, Lanes{body.segments.lanes}, body);
}

template <typename Reader, typename Writer>
Buffer<Partial<Reader>> reduce_partly(const Executor &executor, const Segments &segments, const void *input,
                                      const Reader &reader, const Writer &writer)
{
  Buffer<Partial<Reader>> partials(segments.count, executor);
  launch<1, Reader, Writer>(executor, {segments, input, reader, writer, partials.data()});
  return partials;
}

template <bool may_bundle, typename Reader, typename Writer>
void reduce_lines(const Executor &executor, const Lines &lines, const void *input, const Reader &reader,
                  const Writer &writer)
{
  const Segments segments(lines, may_bundle);
  if constexpr (may_bundle)
    if (segments.is_bundled)
      return launch<Segments::bundle_size, Reader, Writer>(executor, {segments, input, reader, writer});
  if (segments.per_line == 1 || segments.count == 0)
    return launch<1, Reader, Writer>(executor, {segments, input, reader, writer});
  const auto partials = reduce_partly(executor, segments, input, reader, writer);
  reduce_lines<false>(executor, segments.lines_of_partials(), partials.data(),
                      ReadPartials<OuterOperator<Reader>>{}, writer);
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
    reduce_lines<true>(executor, lines, input.data, reader, writer);
  });
}

template <Reducible T>
void Reducer<T>::whole(void *value, std::int64_t *index) const
{
  const Lines lines = lines_of_whole(input, index != nullptr);
  with_operations(*this, lines, value, index, [&]<typename Reader>(const Reader &reader, const auto &writer) {
    using Operator = OuterOperator<Reader>;
    const auto partials = reduce_partly(executor, Segments(lines, false), input.data, reader, writer);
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
