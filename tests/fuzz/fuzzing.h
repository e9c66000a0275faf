#pragma once

#include "io/handles.h"

#include <fela/base/exceptions.h>

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <optional>
#include <span>

namespace fela::test
{
using Bytes = std::span<const std::uint8_t>;

/// Makes a finding of a property that does not hold.
inline void check(bool holds, std::string_view property)
{
  if (holds)
    return;
  std::cerr << "This does not hold: " << property << '\n';
  std::abort();
}

/// A file that lives in memory.
class MemoryFile
{
public:
  /// The mode is zlib's: "wT" writes the bytes as they are, and "w0" as gzip.
  MemoryFile(Bytes bytes, const char *mode)
  {
    const internal::ZlibStream stream = internal::open_zlib_stream(file, mode, 1024);
    check(gzfwrite(bytes.data(), 1, bytes.size(), stream.get()) == bytes.size(), "the input can be written");
  }

  std::filesystem::path path() const { return "/proc/self/fd/" + std::to_string(file.get()); }

private:
  internal::FileDescriptor file{memfd_create("input", 0)};
};

/// What `read` makes of the file, or nothing if it refuses the file as it should.
template <typename Read>
auto read_or_refuse(const MemoryFile &file, const Read &read) -> std::optional<decltype(read(file.path()))>
try
{
  return read(file.path());
}
catch (const InvalidInput &error)
{
  const std::string_view message = error.what();
  check(message.starts_with(file.path().string() + ':'), "a refusal names the file");
  check(message.size() < 400 && message.find_first_of("\n\r\x1b") == std::string_view::npos,
        "a refusal is one short line");
  return std::nullopt;
}

/// Like read_or_refuse(), and checks that gzipping an accepted file changes nothing.
template <typename Read>
auto read_plain_and_gzipped(Bytes bytes, const Read &read)
{
  auto result = read_or_refuse(MemoryFile(bytes, "wT"), read);
  if (const bool is_gzip = !bytes.empty() && bytes[0] == 0x1f; result && !is_gzip)
    check(read_or_refuse(MemoryFile(bytes, "w0"), read) == result, "a gzipped file reads the same");
  return result;
}
} // namespace fela::test
