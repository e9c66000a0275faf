#include "interop/read_rows.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

namespace fela::internal
{
namespace
{
/// A thread reads a chunk at a time, and a batch of chunks makes one transfer.
constexpr std::size_t rows_per_chunk = 128;
constexpr Offset entries_per_batch = Offset{1} << 20;

/// Room on the host for consecutive rows.
template <typename Number>
struct Target
{
  Offset *row_ends;
  Number *values;
  Index *columns;
};

/// The chunks from `first` to before `end`.
struct Batch
{
  std::size_t first;
  std::size_t end;
};

template <typename Number>
class ChunkReader
{
public:
  ChunkReader(const ForeignRows<Number> &foreign_rows, const RowSelection &chosen, int n_threads)
      : rows(foreign_rows), selection(chosen), threads(n_threads), starts(n_chunks() + 1)
  {
    for_each_chunk(threads, n_chunks(), [&](std::size_t chunk) {
      Offset count = 0;
      for (std::size_t row = first_row(chunk), end = first_row(chunk + 1); row < end; ++row)
        count += static_cast<Offset>(rows.length(source_of(row)));
      starts[chunk + 1] = count;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
  }

  std::size_t n_chunks() const { return (rows.n_rows + rows_per_chunk - 1) / rows_per_chunk; }
  std::size_t first_row(std::size_t chunk) const { return std::min(chunk * rows_per_chunk, rows.n_rows); }
  std::size_t first_entry(std::size_t chunk) const { return starts[chunk]; }
  std::size_t n_rows(const Batch &batch) const { return first_row(batch.end) - first_row(batch.first); }
  std::size_t n_entries(const Batch &batch) const { return starts[batch.end] - starts[batch.first]; }

  std::vector<Batch> batches() const
  {
    std::vector<Batch> all;
    for (std::size_t chunk = 0; chunk < n_chunks(); ++chunk)
      if (all.empty() || starts[chunk + 1] - starts[all.back().first] > entries_per_batch)
        all.push_back({chunk, chunk + 1});
      else
        ++all.back().end;
    return all;
  }

  /// Returns the batch's part of the pattern's digest.
  std::uint64_t read(const Batch &batch, const Target<Number> &target) const
  {
    std::atomic<std::uint64_t> digest = 0;
    for_each_chunk(threads, batch.end - batch.first, [&](std::size_t i) {
      const Batch before{batch.first, batch.first + i};
      digest += read_chunk(before.end, {target.row_ends + n_rows(before), target.values + n_entries(before),
                                        target.columns + n_entries(before)});
    });
    return digest;
  }

private:
  std::size_t source_of(std::size_t row) const
  {
    return selection.row_order.empty() ? row : selection.row_order[row];
  }

  std::uint64_t read_chunk(std::size_t chunk, Target<Number> target) const
  {
    std::uint64_t digest = 0;
    Offset row_end = starts[chunk];
    for (std::size_t row = first_row(chunk), end = first_row(chunk + 1); row < end; ++row)
    {
      const std::span columns(target.columns, read_row(rows, source_of(row), target.columns, target.values));
      std::uint64_t checksum = hash(row);
      for (const Index column : columns)
        checksum = 5 * checksum + static_cast<std::uint64_t>(column);
      digest += hash(checksum);
      if (!selection.new_columns.empty())
        for (Index &column : columns)
        {
          require(static_cast<std::size_t>(column) < rows.n_columns, "row ", source_of(row), " has column ",
                  column, ", but the matrix has ", rows.n_columns, " columns");
          column = selection.new_columns[column];
        }
      *target.row_ends++ = row_end += std::ssize(columns);
      target.values += columns.size();
      target.columns += columns.size();
    }
    return digest;
  }

  const ForeignRows<Number> &rows;
  RowSelection selection;
  int threads;
  std::vector<Offset> starts; ///< Of each chunk's entries.
};

/// Pinned memory, which the pool does not hand out again before the executor's copies are done.
class Stage
{
public:
  Stage(std::size_t bytes, const Executor &executor)
      : queue(executor.queue()), memory(pinned_memory_pool().allocate(bytes))
  {}
  ~Stage() { pinned_memory_pool().deallocate(memory, queue); }
  Stage(const Stage &) = delete;
  Stage &operator=(const Stage &) = delete;

  template <typename Number>
  Target<Number> arranged(std::size_t n_rows, std::size_t n_entries) const
  {
    auto *row_ends = static_cast<Offset *>(memory);
    auto *values = reinterpret_cast<Number *>(row_ends + n_rows);
    return {row_ends, values, reinterpret_cast<Index *>(values + n_entries)};
  }

private:
  std::shared_ptr<WorkQueue> queue;
  void *memory;
};

template <typename Number>
void read_through_pinned_memory(const ChunkReader<Number> &reader, bool needs_pattern,
                                UploadedRows<Number> &result)
{
  const Executor &executor = result.values.executor();
  const std::vector<Batch> batches = reader.batches();
  std::size_t bytes = 0;
  for (const Batch &batch : batches)
    bytes = std::max(bytes, reader.n_rows(batch) * sizeof(Offset) +
                                reader.n_entries(batch) * (sizeof(Number) + sizeof(Index)));
  const std::array<Stage, 2> stages{Stage(bytes, executor), Stage(batches.size() > 1 ? bytes : 0, executor)};

  for (std::size_t turn = 0; const Batch &batch : batches)
  {
    const std::size_t n_rows = reader.n_rows(batch), n_entries = reader.n_entries(batch);
    const std::size_t first_entry = reader.first_entry(batch.first);
    const Target<Number> staged = stages[turn++ % 2].arranged<Number>(n_rows, n_entries);
    result.pattern_digest += reader.read(batch, staged);
    executor.synchronize(); // frees the other stage for the next batch
    executor.copy(result.values.data() + first_entry, staged.values, n_entries * sizeof(Number));
    if (needs_pattern)
    {
      executor.copy(result.columns.data() + first_entry, staged.columns, n_entries * sizeof(Index));
      executor.copy(result.row_starts.data() + reader.first_row(batch.first) + 1, staged.row_ends,
                    n_rows * sizeof(Offset));
    }
  }
}
} // namespace

template <typename Number>
UploadedRows<Number> upload_rows(const ForeignRows<Number> &rows, const RowSelection &selection,
                                 const Executor &executor)
{
  const ChunkReader<Number> reader(rows, selection, executor.n_threads());
  const Batch everything{0, reader.n_chunks()};
  const bool is_direct = executor.kind() == Executor::Kind::host;

  UploadedRows<Number> result;
  result.values = Buffer<Number>(reader.n_entries(everything), executor);
  if (selection.needs_pattern || is_direct)
  {
    result.row_starts = Buffer<Offset>(rows.n_rows + 1, executor);
    result.columns = Buffer<Index>(result.values.size(), executor);
    executor.fill_bytes(result.row_starts.data(), 0, sizeof(Offset));
  }
  if (is_direct)
    result.pattern_digest =
        reader.read(everything, {result.row_starts.data() + 1, result.values.data(), result.columns.data()});
  else
    read_through_pinned_memory(reader, selection.needs_pattern, result);
  return result;
}

template UploadedRows<float> upload_rows(const ForeignRows<float> &, const RowSelection &, const Executor &);
template UploadedRows<double> upload_rows(const ForeignRows<double> &, const RowSelection &,
                                          const Executor &);
} // namespace fela::internal
