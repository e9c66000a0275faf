#include "io/text_reader.h"

#include <fela/base/exceptions.h>

#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace fela::internal
{
namespace
{
/// Deflate spends at least two bits on a repetition of 258 bytes.
constexpr std::size_t max_gzip_ratio = 1032;

void check(bool succeeded)
{
  if (!succeeded)
    throw InvalidInput("cannot read the file: " + std::generic_category().message(errno));
}
} // namespace

std::string_view skip_byte_order_mark(std::string_view text)
{
  require(!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"),
          "the text is encoded as UTF-16: save it as UTF-8 or ASCII");
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

void TextReader::Unmap::operator()(char *address) const
{
  munmap(address, size);
}

TextReader::TextReader(const std::filesystem::path &path)
{
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  check(file.get() >= 0 && fstat(file.get(), &status) == 0);
  require(!S_ISDIR(status.st_mode), "this is a folder, not a file");
  stream = open_zlib_stream(file, "r", block_size / 64);
  check(stream != nullptr);

  if (S_ISREG(status.st_mode) && status.st_size > 0)
  {
    const std::size_t size = status.st_size;
    const bool is_plain = !is_gzipped();
    length_bound = is_plain ? size : size * max_gzip_ratio;
    if (is_plain)
    {
      void *address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
      check(address != MAP_FAILED);
      mapping = {static_cast<char *>(address), Unmap{size}};
      return;
    }
  }
  buffer = std::make_unique_for_overwrite<char[]>(block_size);
}

std::string_view TextReader::look_ahead()
{
  if (mapping)
    return std::string_view(mapping.get(), length_bound).substr(position, block_size);

  const std::size_t kept = unfinished_line.size();
  std::string::traits_type::move(buffer.get(), unfinished_line.data(), kept);
  const int added = gzread(stream.get(), buffer.get() + kept, block_size - kept);
  int status = Z_OK;
  gzerror(stream.get(), &status);
  check(status != Z_ERRNO);
  if (status == Z_MEM_ERROR)
    throw std::bad_alloc();
  require(status != Z_BUF_ERROR, "the gzipped data are cut short");
  require(status == Z_OK, "the gzipped data are damaged");
  return {buffer.get(), kept + added};
}

std::string_view TextReader::next_bytes(std::string_view unused)
{
  position -= unused.size();
  unfinished_line = unused;
  const std::string_view bytes = look_ahead();
  unfinished_line = {};
  position += bytes.size();
  return bytes;
}

std::string_view TextReader::next_block()
{
  const std::string_view text = look_ahead();
  const bool is_last = text.size() < block_size;
  const std::size_t length = is_last ? text.size() : text.rfind('\n') + 1;
  require(is_last || length > 0, "a line is longer than ", block_size >> 20, " MiB");
  unfinished_line = text.substr(length);
  position += length;
  return text.substr(0, length);
}
} // namespace fela::internal
