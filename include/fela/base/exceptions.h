#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace fela
{
/// The base of everything that Fela throws. No check depends on the build type.
class Error : public std::runtime_error
{
public:
  using std::runtime_error::runtime_error;
};

/// Arguments or file contents that make no sense, or a file that cannot be read or written.
class InvalidInput : public Error
{
public:
  using Error::Error;
};

/// A missing or unusable GPU, or a CUDA call that failed.
class DeviceError : public Error
{
public:
  using Error::Error;
};

/// A request that failed even after the cache was released. Work can go on afterwards.
class OutOfMemory : public Error
{
public:
  using Error::Error;
};

/// Joins text and numbers into a message, whatever the global locale.
template <typename... Parts>
std::string concatenate(const Parts &...parts)
{
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Throws InvalidInput with the joined message unless the condition holds.
template <typename... Parts>
void require(bool condition, const Parts &...message)
{
  if (!condition) [[unlikely]]
    throw InvalidInput(concatenate(message...));
}
} // namespace fela
