#pragma once

#include "io/matrix_market/header.h"
#include "io/text_reader.h"

#include <fela/base/exceptions.h>
#include <fela/io/matrix_market.h>

#include <limits>

namespace fela::MatrixMarket
{
/// Turns the text of a file into the entries that it stores. Making a whole matrix of them is left to others.
class Parser
{
public:
  /// Reads up to the size line. Values beyond `largest` in magnitude will be refused.
  explicit Parser(const std::filesystem::path &path, double largest = std::numeric_limits<double>::max());

  const Header &header() const { return facts; }
  bool is_in_range(double value) const { return std::abs(value) <= largest_value; }

  /// Reads the rest. An array gives values only; a triangle's entries come with room for their mirror images.
  Triplets read_stored_entries(const Progress &progress);

  /// Throws OutOfMemory if the machine is too small for so many entries of so many bytes.
  void check_memory(std::size_t n_entries, std::size_t bytes_each) const;

  /// Throws InvalidInput, naming the file and its size line.
  template <typename... Parts>
  [[noreturn]] void refuse_sizes(const Parts &...cause) const
  {
    refuse(size_line, cause...);
  }

private:
  struct Chunk;

  template <typename... Parts>
  [[noreturn]] void refuse(std::size_t line, const Parts &...cause) const
  {
    throw InvalidInput(concatenate(name, ':', line, ": ", cause...));
  }

  /// Adds the place to what the work refuses.
  void at_line(std::size_t line, FunctionRef<void()> work) const;

  bool has_text();
  Line take_line();
  Triplets allocate() const;
  void parse_block(Triplets &entries);
  void parse_chunk(Chunk &chunk, Triplets &entries) const;
  void parse_entry(Line line, std::size_t place, Triplets &entries) const;

  std::string name;
  double largest_value;
  internal::TextReader reader;
  Header facts;
  std::size_t size_line = 0;

  std::string_view block;
  std::size_t lines_read = 0;
  std::size_t entries_read = 0;

  static constexpr std::size_t no_line = std::numeric_limits<std::size_t>::max();

  /// The first lines with an entry below and above the diagonal.
  struct Triangles
  {
    std::size_t lower = no_line;
    std::size_t upper = no_line;
  } triangles;
};
} // namespace fela::MatrixMarket
