#include "io/gmsh/scanner.h"

#include <limits>

namespace fela::Gmsh
{
using internal::Line;
using internal::TextReader;

namespace
{
// Enough for the results of thousands of time steps.
constexpr std::size_t max_unpacked_bytes_per_tag = std::size_t{64} << 10;
constexpr std::size_t max_other_unpacked_bytes = std::size_t{32} << 20;
} // namespace

void Scanner::extend()
{
  require(bytes_taken() <= max_other_unpacked_bytes + max_unpacked_bytes_per_tag * n_tags ||
              !reader.is_gzipped(),
          "too much text for the data: ", bytes_taken(), " bytes hold ", n_tags,
          " nodes and entities. If this is no gzip bomb, unpack it first");
  const bool is_start = reader.bytes_read() == 0;
  rest = reader.next_bytes(rest);
  if (is_start)
    rest = internal::skip_byte_order_mark(rest);
}

bool Scanner::find_line()
{
  is_packed = false;
  const std::size_t start = bytes_taken();
  do
  {
    if (rest.find('\n') == std::string_view::npos)
    {
      extend();
      require(rest.size() < TextReader::block_size || rest.find('\n') != std::string_view::npos,
              "a line is longer than ", TextReader::block_size >> 20, " MiB");
    }
    if (rest.empty())
      return false;
    record_start = bytes_taken();
    require(record_start - start < TextReader::block_size, "there are over ", TextReader::block_size >> 20,
            " MiB of blank lines");
    ++lines_read;
    line = Line::take_from(rest);
  } while (line.empty());
  return true;
}

Line &Scanner::begin_line()
{
  require(find_line(), "the file ends in the middle of a section");
  if (line.starts_with('$'))
    throw InvalidInput(internal::quote(line.word("a word")) +
                       " comes before the section has all that it announces");
  return line;
}

std::uint64_t Scanner::count(const char *what, std::size_t bytes_each)
{
  const std::uint64_t n = size(what);
  require(n <= (reader.max_bytes() - record_start) / bytes_each, what, " is ", n,
          ", more than the file is long enough for");
  return n;
}

int Scanner::integer(const char *what)
{
  const double value = is_packed               ? unpack<std::int32_t>(what)
                       : line.starts_with('-') ? line.real_number(what)
                                               : static_cast<double>(line.whole_number(what));
  require(std::abs(value) <= std::numeric_limits<int>::max() && value == static_cast<int>(value), what, ' ',
          value, " is not an integer of 32 bits");
  return static_cast<int>(value);
}

int Scanner::dimension()
{
  const int value = integer("the dimension");
  require(value >= 0 && value <= 3, "the dimension ", value, " is not between 0 and 3");
  return value;
}

double Scanner::real(const char *what)
{
  const double value = is_packed ? unpack<double>(what) : line.real_number(what);
  require(std::isfinite(value), what, " is not finite");
  return value;
}

void Scanner::skip_reals(int n, const char *what)
{
  for (int i = 0; i < n; ++i)
    if (is_packed)
      unpack<double>(what);
    else
      line.word(what);
}
} // namespace fela::Gmsh
