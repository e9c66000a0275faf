#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <system_error>

namespace fela::test
{
/// A new, empty folder that goes away with this object.
class ScratchFolder
{
public:
  ScratchFolder()
  {
    std::string pattern = std::filesystem::temp_directory_path() / "fela-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), pattern);
    folder = pattern;
  }

  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;

  ~ScratchFolder()
  {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  std::filesystem::path operator/(const std::filesystem::path &name) const { return folder / name; }

  /// Creates or replaces a file and returns its path.
  std::filesystem::path write(const std::filesystem::path &name, std::string_view contents) const
  {
    std::ofstream(folder / name, std::ios::binary) << contents;
    return folder / name;
  }

  std::string read(const std::filesystem::path &name) const
  {
    std::ostringstream contents;
    contents << std::ifstream(folder / name, std::ios::binary).rdbuf();
    return contents.str();
  }

  std::size_t n_files() const { return std::distance(std::filesystem::directory_iterator(folder), {}); }

private:
  std::filesystem::path folder;
};
} // namespace fela::test
