#include "array/sizes.h"

#include <fela/array/device_memory_2d.h>

#include <numeric>

namespace fela::internal
{
namespace
{
/// Some rows of a rectangle, with room on the device to hold them without padding.
struct Slab
{
  std::size_t device_offset;
  std::size_t host_offset;
  std::size_t width;
  std::size_t height;
  std::byte *packed;
};

/// Rows cross the bus packed, because one long transfer is far faster than many short ones.
void for_each_slab(const PitchedBytes &array, const Rectangle &part, std::size_t host_bytes,
                   FunctionRef<void(const Slab &)> copy)
{
  require(part.first_row <= array.rows && part.rows <= array.rows - part.first_row &&
              part.first_column <= array.columns && part.columns <= array.columns - part.first_column,
          part.rows, " x ", part.columns, " elements from (", part.first_row, ", ", part.first_column,
          ") on do not lie within an array of ", array.rows, " x ", array.columns);
  const std::size_t width = part.columns * array.element_bytes;
  require(host_bytes == part.rows * width, "cannot copy between ", part.rows, " x ", part.columns,
          " elements on the device and ", host_bytes / array.element_bytes, " on the host");
  if (host_bytes == 0)
    return;

  constexpr std::size_t slab_bytes = std::size_t{64} << 20;
  const std::size_t height = std::clamp<std::size_t>(slab_bytes / width, 1, part.rows);
  Buffer<std::byte> packed(height * width, array.memory.executor());
  for (std::size_t row = 0; row < part.rows; row += height)
    copy({(part.first_row + row) * array.pitch + part.first_column * array.element_bytes, row * width, width,
          std::min(height, part.rows - row), packed.data()});
}
} // namespace

PitchedBytes::PitchedBytes(std::size_t n_rows, std::size_t n_columns, std::size_t element_size,
                           const Executor &executor)
    : rows(n_rows), columns(n_columns), element_bytes(element_size)
{
  checked_size(std::array{std::max<std::size_t>(rows, 1), columns}, element_bytes);
  // Views count in elements, so the pitch holds a whole number of them.
  const std::size_t unit = std::lcm<std::size_t>(128, element_bytes);
  pitch = (columns * element_bytes + unit - 1) / unit * unit;
  memory = Buffer<std::byte>(checked_size(std::array{rows, pitch / element_bytes}, element_bytes), executor);
}

void PitchedBytes::upload(std::span<const std::byte> host, const Rectangle &part)
{
  for_each_slab(*this, part, host.size(), [&](const Slab &slab) {
    const Executor &executor = memory.executor();
    executor.upload(slab.packed, &host[slab.host_offset], slab.width * slab.height);
    executor.copy_rows(memory.data() + slab.device_offset, pitch, slab.packed, slab.width, slab.width,
                       slab.height);
  });
}

void PitchedBytes::download(std::span<std::byte> host, const Rectangle &part) const
{
  for_each_slab(*this, part, host.size(), [&](const Slab &slab) {
    const Executor &executor = memory.executor();
    executor.copy_rows(slab.packed, slab.width, memory.data() + slab.device_offset, pitch, slab.width,
                       slab.height);
    executor.download(&host[slab.host_offset], slab.packed, slab.width * slab.height);
  });
}
} // namespace fela::internal
