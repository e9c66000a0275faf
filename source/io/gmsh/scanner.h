#pragma once

#include "io/line.h"
#include "io/text_reader.h"

#include <fela/base/exceptions.h>

#include <cstring>

namespace fela::Gmsh
{
/// The numbers of a Gmsh file, record by record. A record is a line of an ASCII file, and the same numbers
/// packed in a binary one. Failures throw InvalidInput with the bare cause.
class Scanner
{
public:
  /// The shortest number with its separator, and the shortest record, as in "1 1".
  static constexpr std::size_t min_number_bytes = 2;
  static constexpr std::size_t min_record_bytes = 4;

  explicit Scanner(const std::filesystem::path &path) : reader(path) {}

  /// From now on records are packed, and their sizes take so many bytes.
  void switch_to_binary(std::size_t bytes_per_size) { size_bytes = bytes_per_size; }
  bool is_binary() const { return size_bytes != 0; }

  /// The line of the current record, or in a binary file its first byte.
  std::uint64_t place() const { return is_binary() ? record_start : lines_read; }

  /// Moves to the next line that is not blank, if there is one.
  bool find_line();

  /// Starts a record that is text in binary files too.
  internal::Line &begin_line();

  /// The line that find_line() has reached.
  internal::Line &current_line() { return line; }

  void begin_record()
  {
    if (!is_binary())
      begin_line();
    else
    {
      is_packed = true;
      record_start = bytes_taken();
    }
  }

  void end_record()
  {
    if (!is_packed)
      line.finish();
  }

  /// A count or a tag.
  std::uint64_t size(const char *what)
  {
    return !is_packed        ? line.whole_number(what)
           : size_bytes == 8 ? unpack<std::uint64_t>(what)
                             : unpack<std::uint32_t>(what);
  }

  /// The number of things that follow, each of which takes at least so many bytes.
  std::uint64_t count(const char *what, std::size_t bytes_each = min_record_bytes);

  int integer(const char *what);
  int dimension();
  double real(const char *what);
  void skip_reals(int n, const char *what);

  /// A tag that the file has not used before cannot be compressed away, so it shows that this is no gzip
  /// bomb.
  void note_new_tag() { ++n_tags; }

private:
  std::size_t bytes_taken() const { return reader.bytes_read() - rest.size(); }

  /// Adds as much to the rest as fits into a block.
  void extend();

  template <typename Number>
  Number unpack(const char *what)
  {
    Number value = 0;
    if (rest.size() < sizeof value)
      extend();
    require(rest.size() >= sizeof value, "the file ends where ", what, " should be");
    std::memcpy(&value, rest.data(), sizeof value);
    rest.remove_prefix(sizeof value);
    return value;
  }

  internal::TextReader reader;
  std::string_view rest;
  internal::Line line = internal::Line::take_from(rest);
  bool is_packed = false;
  std::size_t size_bytes = 0;
  std::uint64_t lines_read = 0;
  std::uint64_t record_start = 0;
  std::uint64_t n_tags = 0;
};
} // namespace fela::Gmsh
