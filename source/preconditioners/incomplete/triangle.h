#pragma once

#include "preconditioners/incomplete/stages.h"

#include <bit>
#include <cstdint>
#include <variant>

namespace fela::internal
{
/// Where the entries of a triangle lie. Each slice has some layers, and each layer holds `lanes` entries of
/// every row in the slice, so that a warp loads it in one piece. A row's entries are in the order in which
/// their unknowns become known, after any padding, whose column is -1.
struct SliceLayout
{
  int lanes;
  int height_bits;
  const Offset *layer_starts;

  struct Row
  {
    Offset first; ///< Of its entries in the first layer.
    Index depth;  ///< The number of layers.
  };

  FELA_HOST_DEVICE int height() const { return 1 << height_bits; }
  FELA_HOST_DEVICE int layer_size() const { return lanes * height(); }

  FELA_HOST_DEVICE Row row(Index slot) const
  {
    const Offset *start = layer_starts + (slot >> height_bits);
    return {start[0] * layer_size() + (slot & (height() - 1)) * lanes,
            static_cast<Index>(start[1] - start[0])};
  }
};

/// Column and value come in one load. Apart, the compiler fetches the value only once the column is there.
template <typename Stored>
struct alignas(2 * sizeof(Stored)) TriangleEntry
{
  Stored value;
  Index column;
};

enum class Side : std::uint8_t
{
  lower,
  upper
};

/// The entries on one side of a matrix's diagonal, laid out for a sweep.
struct Triangle
{
  template <typename Number>
  Triangle(const CsrMatrix<Number> &by_slot, const Stages &stages, Side which, bool in_float);

  Triangle transposed(const Stages &stages) const;
  SliceLayout layout(const Stages &stages) const
  {
    return {stages.lanes, std::countr_zero(static_cast<unsigned>(stages.slice_height)), layer_starts.data()};
  }
  std::size_t bytes() const;

  Side side;
  Buffer<Offset> layer_starts;
  std::variant<Buffer<TriangleEntry<float>>, Buffer<TriangleEntry<double>>> entries;
};

/// Whether rounding to float would keep seven digits of every value.
template <typename Number>
bool fits_in_float(const Buffer<Number> &values);
} // namespace fela::internal
