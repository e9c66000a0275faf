#pragma once

#include <fela/base/function_ref.h>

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

namespace internal
{
/// Not inlined, since setting up a stream takes a kilobyte of code that every message would repeat.
[[gnu::noinline]] inline std::string text_from(FunctionRef<void(std::ostream &)> write)
{
  std::ostringstream text;
  text.imbue(std::locale::classic());
  write(text);
  return text.str();
}
} // namespace internal

/// Joins text and numbers into a message, whatever the global locale.
template <typename... Parts>
std::string concatenate(const Parts &...parts)
{
  return internal::text_from([&](std::ostream &text) { (text << ... << parts); });
}

/// Throws InvalidInput with the joined message unless the condition holds.
template <typename... Parts>
void require(bool condition, const Parts &...message)
{
  if (!condition) [[unlikely]]
    throw InvalidInput(concatenate(message...));
}
} // namespace fela
