#include "io/atomic_file.h"

#include <fela/base/exceptions.h>

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <tuple>

namespace fela::internal
{
namespace fs = std::filesystem;

namespace
{
constexpr const char *own_descriptors = "/proc/self/fd";

bool names_own_descriptor(const fs::path &path)
{
  std::error_code ignored;
  return fs::equivalent(path.parent_path(), own_descriptors, ignored) && fs::is_symlink(path, ignored);
}

/// Unlike fs::canonical, this reaches a file that does not exist yet, and stops at an open descriptor.
fs::path follow_links(fs::path path)
{
  constexpr int max_links = 40;
  std::error_code ignored;
  for (int links = 0; links < max_links && fs::is_symlink(path, ignored) && !names_own_descriptor(path);
       ++links)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

fs::path unused_name_beside(const fs::path &path)
{
  std::random_device random;
  return path.parent_path() / concatenate(".fela-", random(), '-', random());
}

std::string link_to(const FileDescriptor &file)
{
  return concatenate(own_descriptors, '/', file.get());
}
} // namespace

AtomicFile::Draft::~Draft()
{
  if (!path.empty())
    unlink(path.c_str());
}

AtomicFile::AtomicFile(const fs::path &path) : name(path), destination(follow_links(path))
{
  file = open_destination();
  check(file.get() >= 0);
  // Level 1 is several times as fast as the default and nearly as good on numbers. T means uncompressed.
  stream = open_zlib_stream(file, name.extension() == ".gz" ? "w1" : "wT");
  check(stream != nullptr);
}

FileDescriptor AtomicFile::open_destination()
{
  if (names_own_descriptor(destination))
  {
    // Sharing the descriptor's position keeps this file in order with the program's other output.
    std::fflush(stdout);
    return duplicate(std::stoi(destination.filename()));
  }

  struct stat old = {};
  if (stat(destination.c_str(), &old) != 0)
  {
    check(errno == ENOENT && destination.has_filename());
    return create_draft(0666);
  }
  if (!S_ISREG(old.st_mode))
    return FileDescriptor(open(destination.c_str(), O_WRONLY | O_CLOEXEC));

  check(access(destination.c_str(), W_OK) == 0);
  FileDescriptor replacement = create_draft(0600);
  // Only root may give a file away, and some file systems have no permissions: neither should stop a write.
  if (fchown(replacement.get(), old.st_uid, old.st_gid) != 0)
    std::ignore = fchown(replacement.get(), -1, old.st_gid);
  fchmod(replacement.get(), old.st_mode & 0777);
  return replacement;
}

FileDescriptor AtomicFile::create_draft(mode_t permissions)
{
  is_draft = true;
  // A file without a name vanishes however the process ends. Not every file system has such files.
  const fs::path folder = destination.parent_path() / ".";
  FileDescriptor unnamed(open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, permissions));
  if (unnamed.get() >= 0 && access(link_to(unnamed).c_str(), F_OK) == 0)
    return unnamed;

  const fs::path path = unused_name_beside(destination);
  FileDescriptor created(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  check(created.get() >= 0);
  draft.path = path;
  return created;
}

void AtomicFile::write(std::string_view bytes)
{
  check(gzfwrite(bytes.data(), 1, bytes.size(), stream.get()) == bytes.size());
}

void AtomicFile::commit()
{
  check(gzclose(stream.release()) == Z_OK);
  if (!is_draft)
    return;
  check(fsync(file.get()) == 0);
  if (draft.path.empty())
  {
    // A link cannot replace a file.
    fs::path path = unused_name_beside(destination);
    check(linkat(AT_FDCWD, link_to(file).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0);
    draft.path = std::move(path);
  }
  check(std::rename(draft.path.c_str(), destination.c_str()) == 0);
  draft.path.clear();
}

void AtomicFile::check(bool succeeded) const
{
  if (!succeeded)
  {
    const std::string reason = std::generic_category().message(errno);
    throw InvalidInput(concatenate(name.string(), ": cannot write the file: ", reason));
  }
}
} // namespace fela::internal
