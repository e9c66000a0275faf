#pragma once

#include "support/throws.h"

#include <fela/base/executor.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>

GTEST_DECLARE_bool_(death_test_use_fork); // no public header declares it

namespace fela::test
{
/// Queues a kernel that takes milliseconds before it sets the values, so that a missing wait shows.
void fill_slowly(const Executor &executor, int *values, std::size_t n, int value);

/// Makes the death tests in its scope start this program anew, with some environment variables changed.
class FreshProcess
{
public:
  FreshProcess(std::initializer_list<std::pair<std::string, std::string>> variables)
  {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    // compute-sanitizer follows fork(), but not the bare clone() that GoogleTest would use.
    GTEST_FLAG_SET(death_test_use_fork, true);
    for (const auto &[name, value] : variables)
    {
      const char *old = std::getenv(name.c_str());
      earlier[name] = old == nullptr ? std::nullopt : std::optional<std::string>(old);
      setenv(name.c_str(), value.c_str(), 1);
    }
  }

  ~FreshProcess()
  {
    for (const auto &[name, value] : earlier)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

private:
  std::map<std::string, std::optional<std::string>> earlier;
};

/// Host memory up to a capacity, with a record of what is out.
class LimitedAllocator : public Allocator
{
public:
  explicit LimitedAllocator(std::size_t most_bytes = 1 << 30) : capacity(most_bytes) {}

  void *allocate(std::size_t bytes) override
  {
    if (bytes > capacity - bytes_out)
      throw std::bad_alloc();
    bytes_out += bytes;
    return ::operator new(bytes, alignment);
  }

  void deallocate(void *pointer, std::size_t bytes) noexcept override
  {
    bytes_out -= bytes;
    ::operator delete(pointer, alignment);
  }

  std::atomic<std::size_t> bytes_out = 0;

private:
  static constexpr std::align_val_t alignment{256};
  std::size_t capacity;
};
} // namespace fela::test
