#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

/// Skips the current test unless FELA_TEST_DATA names the folder of third-party test data.
#define FELA_SKIP_WITHOUT_TEST_DATA()                                                                        \
  if (::fela::test::data_path("").empty())                                                                   \
  GTEST_SKIP() << "FELA_TEST_DATA is not set"

namespace fela::test
{
/// The path of a file or folder under FELA_TEST_DATA; empty if that variable is.
inline std::filesystem::path data_path(const std::filesystem::path &name)
{
  const char *folder = std::getenv("FELA_TEST_DATA");
  return folder == nullptr || *folder == '\0' ? std::filesystem::path() : folder / name;
}

/// The path of another program of this build, such as "fela".
inline std::filesystem::path program_path(const std::filesystem::path &name)
{
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}
} // namespace fela::test
