#pragma once

#include <cstdlib>
#include <string>

namespace fela::internal
{
/// An environment variable, or the fallback if it is unset or empty.
inline std::string environment(const char *name, const char *fallback)
{
  const char *value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}
} // namespace fela::internal
