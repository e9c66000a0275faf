#pragma once

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <memory>
#include <utility>

namespace fela::internal
{
/// Owns an open file, or nothing if the number is negative.
class FileDescriptor
{
public:
  explicit FileDescriptor(int descriptor = -1) : number(descriptor) {}
  FileDescriptor(FileDescriptor &&other) noexcept : number(other.release()) {}

  FileDescriptor &operator=(FileDescriptor &&other) noexcept
  {
    std::swap(number, other.number);
    return *this;
  }

  ~FileDescriptor()
  {
    if (number >= 0)
      close(number);
  }

  int get() const { return number; }
  int release() { return std::exchange(number, -1); }

private:
  int number;
};

inline FileDescriptor duplicate(int descriptor)
{
  return FileDescriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
}

struct CloseZlibStream
{
  void operator()(gzFile stream) const { gzclose(stream); }
};
using ZlibStream = std::unique_ptr<gzFile_s, CloseZlibStream>;

/// Opens a stream that can be closed while the file stays open. On failure it is null and errno is set.
inline ZlibStream open_zlib_stream(const FileDescriptor &file, const char *mode,
                                   unsigned buffer_bytes = 1 << 18)
{
  FileDescriptor copy = duplicate(file.get());
  ZlibStream stream(gzdopen(copy.get(), mode));
  if (stream)
  {
    copy.release();
    gzbuffer(stream.get(), buffer_bytes);
  }
  return stream;
}
} // namespace fela::internal
