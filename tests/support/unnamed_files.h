#pragma once

#include "io/handles.h"

#include <filesystem>

namespace fela::test
{
/// Whether a draft in this folder can do without a name, so that even a killed process leaves nothing behind.
inline bool has_unnamed_files(const std::filesystem::path &folder)
{
  return internal::FileDescriptor(open(folder.c_str(), O_WRONLY | O_TMPFILE, 0600)).get() >= 0;
}
} // namespace fela::test
