#pragma once

#include <utility>

namespace fela
{
template <typename Signature>
class FunctionRef;

/// A callable that is borrowed, so passing it never allocates. It must not outlive what it refers to.
template <typename Result, typename... Arguments>
class FunctionRef<Result(Arguments...)>
{
public:
  template <typename Callable>
  FunctionRef(const Callable &callable)
      : object(&callable), call([](const void *erased, Arguments... arguments) -> Result {
          return (*static_cast<const Callable *>(erased))(std::forward<Arguments>(arguments)...);
        })
  {}

  Result operator()(Arguments... arguments) const
  {
    return call(object, std::forward<Arguments>(arguments)...);
  }

private:
  const void *object;
  Result (*call)(const void *, Arguments...);
};
} // namespace fela
