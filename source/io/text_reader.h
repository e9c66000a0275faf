#pragma once

#include "io/handles.h"

#include <filesystem>
#include <limits>
#include <string_view>

namespace fela::internal
{
/// The start of a text without its byte order mark. Throws InvalidInput for one that is not UTF-8's.
std::string_view skip_byte_order_mark(std::string_view text);

/// Hands out a text file, gzipped file or pipe in blocks of whole lines, holding one block at a time.
/// Failures throw InvalidInput with the bare cause; the caller adds the place.
class TextReader
{
public:
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  static constexpr std::size_t block_size = 512; // so that short inputs span several blocks
#else
  static constexpr std::size_t block_size = std::size_t{16} << 20;
#endif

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

  bool is_gzipped() const { return gzdirect(stream.get()) == 0; }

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
