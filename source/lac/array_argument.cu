#include <fela/base/parallel.h>
#include <fela/lac/array_argument.h>

#include <algorithm>
#include <cstdint>
#include <limits>

namespace fela
{
namespace
{
struct ConvertToNearest
{
  template <typename To, typename From>
  FELA_HOST_DEVICE void operator()(To &to, From from) const
  {
    if constexpr (std::is_integral_v<To>)
      to = static_cast<To>(
          std::clamp<std::int64_t>(from, std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
    else
      to = static_cast<To>(from);
  }
};

template <typename From, typename To>
void upload_from(const void *data, Buffer<To> &target)
{
  const std::span source(static_cast<const From *>(data), target.size());
  if constexpr (std::is_same_v<To, From>)
    Utilities::CUDA::copy_to_dev(source, target.data(), target.executor());
  else
  {
    const Buffer<From> given(source, target.executor());
    parallel_for(target.executor(), target.size(),
                 entrywise(ConvertToNearest{}, target.data(), given.data()));
  }
}
} // namespace

template <bool of_integers>
template <typename T>
void ArrayArgument<of_integers>::copy_to_device(Buffer<T> &target, const char *role) const
{
  require_size(target.size(), role);
  if constexpr (!of_integers)
    is_wide ? upload_from<double>(data, target) : upload_from<float>(data, target);
  else if (is_wide) // unsigned values that turn negative are invalid as indices either way
    upload_from<std::int64_t>(data, target);
  else
    is_signed ? upload_from<std::int32_t>(data, target) : upload_from<std::uint32_t>(data, target);
}

template void IndexArray::copy_to_device(Buffer<Index> &, const char *) const;
template void IndexArray::copy_to_device(Buffer<Offset> &, const char *) const;
template void ValueArray::copy_to_device(Buffer<float> &, const char *) const;
template void ValueArray::copy_to_device(Buffer<double> &, const char *) const;
} // namespace fela
