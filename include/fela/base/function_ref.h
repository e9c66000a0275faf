#pragma once

#include <utility>

namespace fela
{
/// Defined for a function type, as in `FunctionRef<void(int)>`.
template <typename Signature>
class FunctionRef;

/// A callable that is borrowed, so passing it never allocates. It must not outlive what it refers to.
template <typename Result, typename... Arguments>
class FunctionRef<Result(Arguments...)>
{
public:
  /// From a function, a lambda or any other object with a const call.
  template <typename Callable>
  FunctionRef(const Callable &callable)
      : object(const_cast<void *>(reinterpret_cast<const void *>(&callable))),
        call([](void *erased, Arguments... arguments) -> Result {
          return (*reinterpret_cast<const Callable *>(erased))(std::forward<Arguments>(arguments)...);
        })
  {}

  Result operator()(Arguments... arguments) const
  {
    return call(object, std::forward<Arguments>(arguments)...);
  }

private:
  void *object; // not const, because a function cannot be
  Result (*call)(void *, Arguments...);
};
} // namespace fela
