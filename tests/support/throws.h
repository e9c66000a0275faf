#pragma once

#include <fela/base/exceptions.h>

#include <gmock/gmock.h>

#include <string>

namespace fela::test
{
/// Matches a callable that throws this type with this text in its message.
template <typename Exception = InvalidInput>
auto throws(const std::string &text)
{
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(text));
}
} // namespace fela::test
