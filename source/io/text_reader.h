#pragma once

#include "io/handles.h"

#include <filesystem>
#include <limits>
#include <string_view>

namespace fela::internal
{
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Hands out a text file, gzipped file or pipe in blocks of whole lines, holding one block at a time.
/// Failures throw InvalidInput with the bare cause; the caller adds the place.
class TextReader
{
public:
  static constexpr std::size_t block_size = std::size_t{16} << 20;

  explicit TextReader(const std::filesystem::path &path);

  /// The next lines, valid until the next call; empty at the end.
  std::string_view next_block();

  /// For data that are not all lines: the unused end of the last block, and as much more as fits into a
  /// block.
  std::string_view next_bytes(std::string_view unused);

  /// The length of all blocks so far.
  std::size_t bytes_read() const { return position; }

  /// An upper bound on the length of the whole text.
  std::size_t max_bytes() const { return length_bound; }

private:
  struct Unmap
  {
    std::size_t size;
    void operator()(char *address) const;
  };

  /// As much of the text after the last block as fits into a block.
  std::string_view look_ahead();

  std::size_t position = 0;
  std::size_t length_bound = std::numeric_limits<std::size_t>::max();

  // A plain file is mapped.
  std::unique_ptr<char, Unmap> mapping;

  // Anything else passes through a buffer.
  ZlibStream stream;
  std::unique_ptr<char[]> buffer;
  std::string_view unfinished_line;
};
} // namespace fela::internal
