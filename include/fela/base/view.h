#pragma once

#include <fela/base/types.h>

#include <array>
#include <cstddef>
#include <type_traits>

namespace fela
{
/// A strided window onto memory that someone else owns, small enough to hand to a kernel by value.
/// Strides count elements, and may be zero or negative. Indices are not checked.
template <typename T, int rank = 1>
class View
{
  static_assert(rank >= 1 && rank <= 4, "a view has 1 to 4 dimensions");

public:
  using value_type = std::remove_const_t<T>;
  using Extents = std::array<std::size_t, rank>;
  using Strides = std::array<std::ptrdiff_t, rank>;

  View() = default;

  /// `data` is the element whose indices are all 0.
  FELA_HOST_DEVICE View(T *data, const Extents &extents, const Strides &strides)
      : origin(data), lengths(extents), steps(strides)
  {}

  /// Contiguous, with the last index running fastest.
  FELA_HOST_DEVICE View(T *data, const Extents &extents) : origin(data), lengths(extents)
  {
    std::size_t step = 1;
    for (int d = rank - 1; d >= 0; --d)
    {
      steps[d] = static_cast<std::ptrdiff_t>(step);
      step *= lengths[d];
    }
  }

  /// A writable view is also a read-only one.
  template <typename Writable>
    requires std::is_same_v<const Writable, T>
  FELA_HOST_DEVICE View(const View<Writable, rank> &other)
      : View(other.data(), other.extents(), other.strides())
  {}

  /// The element, by one index for each dimension.
  template <typename... Indices>
    requires(sizeof...(Indices) == rank)
  FELA_HOST_DEVICE T &operator()(Indices... indices) const
  {
    std::ptrdiff_t offset = 0;
    int d = 0;
    ((offset += static_cast<std::ptrdiff_t>(indices) * steps[d++]), ...);
    return origin[offset];
  }

  FELA_HOST_DEVICE T *data() const { return origin; }
  FELA_HOST_DEVICE const Extents &extents() const { return lengths; }
  FELA_HOST_DEVICE const Strides &strides() const { return steps; }
  FELA_HOST_DEVICE std::size_t extent(int d) const { return lengths[d]; }
  FELA_HOST_DEVICE std::ptrdiff_t stride(int d) const { return steps[d]; }

  /// The number of elements.
  FELA_HOST_DEVICE std::size_t size() const
  {
    std::size_t n = 1;
    for (int d = 0; d < rank; ++d)
      n *= lengths[d];
    return n;
  }

  /// `count` positions along dimension `d`, from `first` on and `step` apart.
  FELA_HOST_DEVICE View slice(int d, std::size_t first, std::size_t count, std::ptrdiff_t step = 1) const
  {
    View part = *this;
    part.origin += static_cast<std::ptrdiff_t>(first) * steps[d];
    part.lengths[d] = count;
    part.steps[d] *= step;
    return part;
  }

  /// The same elements with two dimensions exchanged.
  FELA_HOST_DEVICE View transposed(int a = 0, int b = rank - 1) const
  {
    View other = *this;
    other.lengths[a] = lengths[b];
    other.lengths[b] = lengths[a];
    other.steps[a] = steps[b];
    other.steps[b] = steps[a];
    return other;
  }

private:
  T *origin = nullptr;
  Extents lengths{};
  Strides steps{};
};
} // namespace fela
