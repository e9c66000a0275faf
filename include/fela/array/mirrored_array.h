#pragma once

#include <fela/array/mirror.h>
#include <fela/base/view.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace fela
{
/// A view of one side of a MirroredArray that is up to date for as long as this object lives. Kernels that
/// use it must be queued before it ends, but need not have run.
template <typename T, int rank>
class [[nodiscard]] MirrorAccess : public View<T, rank>
{
public:
  MirrorAccess(std::shared_ptr<internal::Mirror> source, internal::Mirror::Side side,
               const View<T, rank> &view)
      : View<T, rank>(view), mirror(std::move(source))
  {
    if (mirror)
      mirror->open(side, !std::is_const_v<T>);
  }

  MirrorAccess(const MirrorAccess &) = delete;
  MirrorAccess &operator=(const MirrorAccess &) = delete;

  ~MirrorAccess()
  {
    if (mirror)
      mirror->close();
  }

private:
  std::shared_ptr<internal::Mirror> mirror;
};

/// A row-major array of one or two dimensions with one copy on the device and one in pinned host memory.
/// It is move-only, and empty after a move. Views and accesses follow the elements through moves and swaps.
template <typename T, int rank = 1>
class MirroredArray
{
  static_assert(rank == 1 || rank == 2, "a mirrored array has one or two dimensions");
  static_assert(std::is_trivially_copyable_v<T>, "device memory is copied as bytes");
  using Side = internal::Mirror::Side;

public:
  using Extents = std::array<std::size_t, rank>;

  MirroredArray() = default;

  /// Zeros on both sides.
  /// @{
  explicit MirroredArray(std::size_t n, const Executor &executor = default_executor())
    requires(rank == 1)
  {
    allocate({n}, executor);
  }

  MirroredArray(std::size_t rows, std::size_t columns, const Executor &executor = default_executor())
    requires(rank == 2)
  {
    allocate({rows, columns}, executor);
  }
  /// @}

  /// The host's values, on both sides.
  explicit MirroredArray(std::span<const T> values, const Executor &executor = default_executor())
    requires(rank == 1)
      : MirroredArray(values.size(), executor)
  {
    std::ranges::copy(values, host_view().data());
    put();
  }

  /// The same from rows, which must be equally long.
  explicit MirroredArray(const std::vector<std::vector<T>> &rows,
                         const Executor &executor = default_executor())
    requires(rank == 2)
  {
    const std::size_t columns = rows.empty() ? 0 : rows[0].size();
    for (std::size_t i = 0; i < rows.size(); ++i)
      require(rows[i].size() == columns, "row ", i, " has ", rows[i].size(), " elements, but row 0 has ",
              columns);
    allocate({rows.size(), columns}, executor);
    for (std::size_t i = 0; i < rows.size(); ++i)
      std::ranges::copy(rows[i], host_view().data() + i * columns);
    put();
  }

  MirroredArray(MirroredArray &&other) noexcept { swap(other); }

  MirroredArray &operator=(MirroredArray &&other) noexcept
  {
    MirroredArray(std::move(other)).swap(*this);
    return *this;
  }

  void swap(MirroredArray &other) noexcept
  {
    std::swap(mirror, other.mirror);
    std::swap(extents, other.extents);
  }

  const Extents &dims() const { return extents; }         ///< The extent of each dimension.
  std::size_t size() const { return host_view().size(); } ///< All elements.
  const Executor &executor() const { return mirror ? mirror->executor() : default_executor(); }
  MirrorCopies copies() const { return mirror ? mirror->copies() : MirrorCopies{}; }

  /// @name Explicit use: these views never copy, and what is written through them is not tracked
  /// @{
  View<T, rank> host_view() { return view_of(Side::host); }
  View<const T, rank> host_view() const { return view_of(Side::host); }
  View<T, rank> device_view() { return view_of(Side::device); }
  View<const T, rank> device_view() const { return view_of(Side::device); }

  /// Copies to the device, whichever side is newer, and waits.
  void put() { copy_to(Side::device); }
  /// The same to the host.
  void get() { copy_to(Side::host); }
  /// @}

  /// @name Implicit use: each copies exactly if the other side is newer
  /// Writing includes reading, and excludes all other access. A conflict throws InvalidInput.
  /// @{
  MirrorAccess<const T, rank> read_on_host() const { return {mirror, Side::host, host_view()}; }
  MirrorAccess<const T, rank> read_on_device() const { return {mirror, Side::device, device_view()}; }
  MirrorAccess<T, rank> write_on_host() { return {mirror, Side::host, host_view()}; }
  MirrorAccess<T, rank> write_on_device() { return {mirror, Side::device, device_view()}; }
  /// @}

  /// What read_on_host() shows, row after row.
  std::vector<T> to_vector() const
  {
    const auto values = read_on_host();
    return std::vector<T>(values.data(), values.data() + values.size());
  }

  /// The same, with a vector for each row.
  std::vector<std::vector<T>> to_rows() const
    requires(rank == 2)
  {
    const auto values = read_on_host();
    std::vector<std::vector<T>> rows(extents[0]);
    for (const T *next = values.data(); std::vector<T> & row : rows)
    {
      row.assign(next, next + extents[1]);
      next += extents[1];
    }
    return rows;
  }

private:
  void allocate(const Extents &shape, const Executor &executor)
  {
    mirror = std::make_shared<internal::Mirror>(shape, sizeof(T), executor);
    extents = shape;
  }

  View<T, rank> view_of(Side side) const
  {
    return {mirror ? static_cast<T *>(mirror->data(side)) : nullptr, extents};
  }

  void copy_to(Side side)
  {
    if (mirror)
      mirror->copy_to(side);
  }

  std::shared_ptr<internal::Mirror> mirror;
  Extents extents{};
};

template <typename T, int rank>
void swap(MirroredArray<T, rank> &a, MirroredArray<T, rank> &b) noexcept
{
  a.swap(b);
}
} // namespace fela
