#pragma once

#include "io/handles.h"

#include <filesystem>
#include <string_view>

namespace fela::internal
{
/// A file that appears under its name only when it is complete, gzipped if that name ends in ".gz".
///
/// It takes the owner and permissions of the file it replaces, and symbolic links keep pointing to it.
/// Pipes, devices and /dev/stdout cannot be replaced, so they are written directly.
/// Failures throw InvalidInput.
class AtomicFile
{
public:
  explicit AtomicFile(const std::filesystem::path &path);

  void write(std::string_view bytes);

  /// Puts the file in place. Without this call, what was written is discarded.
  void commit();

private:
  /// The draft's name, while it has one. The file is removed unless the path has been cleared.
  struct Draft
  {
    Draft() = default;
    Draft(const Draft &) = delete;
    Draft &operator=(const Draft &) = delete;
    ~Draft();

    std::filesystem::path path;
  };

  FileDescriptor open_destination();
  FileDescriptor create_draft(mode_t permissions);
  void check(bool succeeded) const;

  std::filesystem::path name;
  std::filesystem::path destination;
  bool is_draft = false; // else the destination is written directly
  Draft draft;
  FileDescriptor file;
  ZlibStream stream;
};
} // namespace fela::internal
