#include "io/matrix_market/parser.h"

#include "base/host_memory.h"
#include "io/tasks.h"

#include <sys/mman.h>

#include <algorithm>

namespace fela::MatrixMarket
{
using internal::run_tasks;
using internal::TextReader;

namespace
{
/// The text that one thread takes at a time.
constexpr std::size_t chunk_size = TextReader::block_size / 128;

// The format allows 1024 characters in a line. Text far beyond that is what a gzip bomb is made of.
constexpr std::size_t max_bytes_per_entry = 1024;
constexpr std::size_t max_other_bytes = TextReader::block_size;

bool holds_data(const Line &line)
{
  return !line.empty() && !line.starts_with('%');
}

Index take_index(Line &line, const char *what, std::size_t extent)
{
  const std::uint64_t index = line.whole_number(what);
  require(index >= 1 && index <= extent, what, ' ', index, " is not between 1 and ", extent);
  return index - 1;
}

/// With small pages, the faults on first touch would cost as much as the parsing.
template <typename T>
void allocate_in_huge_pages(Array<T> &array, std::size_t size, std::size_t capacity)
{
  array.reserve(capacity);
  array.resize(size);
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  void *start = array.data();
  std::size_t bytes = capacity * sizeof(T);
  if (std::align(huge_page, huge_page, start, bytes) != nullptr)
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

TextReader open_text(const std::filesystem::path &path)
{
  try
  {
    return TextReader(path);
  }
  catch (const InvalidInput &error)
  {
    throw InvalidInput(concatenate(path.string(), ": ", error.what()));
  }
}
} // namespace

struct Parser::Chunk
{
  std::string_view text;
  std::size_t n_lines = 0;
  std::size_t n_entries = 0;
  std::size_t lines_before = 0;
  std::size_t entries_before = 0;
  Triangles triangles;

  void count()
  {
    std::size_t lines = 0, entries = 0;
    for (std::string_view rest = text; !rest.empty(); ++lines)
      entries += holds_data(Line::take_from(rest));
    n_lines = lines;
    n_entries = entries;
  }
};

Parser::Parser(const std::filesystem::path &path, double largest)
    : name(path.string()), largest_value(largest), reader(open_text(path))
{
  if (!has_text())
    refuse(1, "the file is empty");
  at_line(1, [&] { block = internal::skip_byte_order_mark(block); });
  if (block.find('\n') == std::string_view::npos && block.find('\r') < block.size() - 1)
    refuse(1, "lines must end in LF or CR LF, not in CR alone");

  for (bool has_banner = false; size_line == 0;)
  {
    if (!has_text())
      refuse(std::max<std::size_t>(lines_read, 1), "the file ends before its ",
             has_banner ? "size line" : "banner");
    const Line line = take_line();
    if (!has_banner && !line.empty())
    {
      has_banner = true;
      at_line(lines_read, [&] { facts.parse_banner(line); });
    }
    else if (holds_data(line))
    {
      size_line = lines_read;
      at_line(lines_read, [&] { facts.parse_sizes(line); });
    }
  }

  // A word takes at least a digit and a separator.
  if (facts.n_stored > reader.max_bytes() / (2 * facts.words_per_entry()))
    refuse_sizes("the size line promises ", facts.n_stored, " entries, more than this file can hold");
}

void Parser::at_line(std::size_t line, FunctionRef<void()> work) const
{
  try
  {
    work();
  }
  catch (const InvalidInput &error)
  {
    refuse(line, error.what());
  }
}

bool Parser::has_text()
{
  if (!block.empty())
    return true;
  if (reader.bytes_read() > max_other_bytes + max_bytes_per_entry * entries_read)
    refuse(lines_read, "too much text for the data: ", reader.bytes_read(), " bytes hold ", entries_read,
           " entries");
  at_line(lines_read + 1, [&] { block = reader.next_block(); });
  return !block.empty();
}

Line Parser::take_line()
{
  ++lines_read;
  return Line::take_from(block);
}

void Parser::check_memory(std::size_t n_entries, std::size_t bytes_each) const
{
  const std::size_t memory = internal::total_host_memory();
  if (n_entries > memory / bytes_each)
    throw OutOfMemory(concatenate(name, ':', size_line, ": ", n_entries,
                                  " entries do not fit into this machine's ", memory >> 20,
                                  " MiB of memory"));
}

Triplets Parser::allocate() const
{
  const std::size_t copies = facts.stores_one_triangle() && !facts.is_array ? 2 : 1;
  check_memory(facts.n_stored, copies * (sizeof(double) + (facts.is_array ? 0 : 2 * sizeof(Index))));

  Triplets entries;
  entries.n_rows = facts.n_rows;
  entries.n_columns = facts.n_columns;
  allocate_in_huge_pages(entries.values, facts.n_stored, copies * facts.n_stored);
  if (!facts.is_array)
  {
    allocate_in_huge_pages(entries.rows, facts.n_stored, copies * facts.n_stored);
    allocate_in_huge_pages(entries.columns, facts.n_stored, copies * facts.n_stored);
  }
  return entries;
}

Triplets Parser::read_stored_entries(const Progress &progress)
{
  Triplets entries = allocate();
  while (has_text())
  {
    parse_block(entries);
    if (progress && entries_read < facts.n_stored)
      progress(static_cast<double>(entries_read) / facts.n_stored);
  }
  if (entries_read < facts.n_stored)
    refuse(lines_read, "the file ends after ", entries_read, " of the ", facts.n_stored,
           " entries that its size line promises");
  if (progress)
    progress(1);
  return entries;
}

// Counting first tells each chunk where its entries belong, so nothing is moved afterwards.
void Parser::parse_block(Triplets &entries)
{
  std::vector<Chunk> chunks;
  while (!block.empty())
  {
    const std::size_t length = std::min(block.find('\n', chunk_size), block.size() - 1) + 1;
    chunks.emplace_back().text = block.substr(0, length);
    block.remove_prefix(length);
  }

  run_tasks(chunks.size(), [&](std::size_t i) { chunks[i].count(); });
  for (Chunk &chunk : chunks)
  {
    chunk.lines_before = std::exchange(lines_read, lines_read + chunk.n_lines);
    chunk.entries_before = std::exchange(entries_read, entries_read + chunk.n_entries);
  }
  run_tasks(chunks.size(), [&](std::size_t i) { parse_chunk(chunks[i], entries); });

  // Mirroring a matrix that is already whole would double it.
  for (const Chunk &chunk : chunks)
    triangles = {std::min(triangles.lower, chunk.triangles.lower),
                 std::min(triangles.upper, chunk.triangles.upper)};
  if (const auto [first, second] = std::minmax(triangles.lower, triangles.upper); second != no_line)
    refuse(second, "this entry and the one on line ", first, " lie on opposite sides of the diagonal, ",
           "but the banner says that one triangle is stored; if both are, it should say 'general'");
}

void Parser::parse_chunk(Chunk &chunk, Triplets &entries) const
{
  const bool watch_triangles = facts.stores_one_triangle() && !facts.is_array;
  Triangles seen;
  std::size_t number = chunk.lines_before;
  std::size_t place = chunk.entries_before;
  try
  {
    for (std::string_view rest = chunk.text; !rest.empty();)
    {
      const Line line = Line::take_from(rest);
      ++number;
      if (!holds_data(line))
        continue;
      parse_entry(line, place, entries);
      if (watch_triangles && entries.rows[place] != entries.columns[place])
      {
        std::size_t &first = entries.rows[place] > entries.columns[place] ? seen.lower : seen.upper;
        first = std::min(first, number);
      }
      ++place;
    }
  }
  catch (const InvalidInput &error)
  {
    refuse(number, error.what());
  }
  chunk.triangles = seen;
}

void Parser::parse_entry(Line line, std::size_t place, Triplets &entries) const
{
  require(place < facts.n_stored, "there are more than the ", facts.n_stored,
          " entries that the size line promises");
  if (!facts.is_array)
  {
    entries.rows[place] = take_index(line, "the row", facts.n_rows);
    entries.columns[place] = facts.is_vector ? 0 : take_index(line, "the column", facts.n_columns);
  }
  const double value = facts.is_pattern ? 1 : line.real_number("the value");
  line.finish();

  require(is_in_range(value), "the value ", value, " is too large for the precision asked for");
  if (facts.is_skew() && !facts.is_array)
    require(value == 0 || entries.rows[place] != entries.columns[place],
            "the diagonal of a skew-symmetric matrix must be zero");
  entries.values[place] = value;
}
} // namespace fela::MatrixMarket
