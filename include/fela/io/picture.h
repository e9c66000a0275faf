#pragma once

#include <fela/base/executor.h>
#include <fela/base/view.h>
#include <fela/lac/csr.h>

#include <cstdint>
#include <filesystem>
#include <optional>

/// @file
/// PNG pictures of at most 10⁶ pixels a side and 2²⁸ in all. A failed write throws InvalidInput and leaves
/// the old file whole.

namespace fela
{
/// How values become colours or shades of gray.
enum class Palette : std::uint8_t
{
  color_map, ///< From dark blue through red to pale yellow, ever brighter.
  gray8,
  gray16
};

/// The settings of write_picture().
struct PictureOptions
{
  /// The values at the two ends of the palette.
  struct Range
  {
    double darkest;
    double brightest;
  };

  Palette palette = Palette::color_map;

  /// Values beyond it get the colour of the nearer end. Without it, the field's finite values span the
  /// palette, and a constant field gets its middle.
  std::optional<Range> range = {};
};

/// One pixel for each element of a field in the executor's memory, with row 0 on top. NaN is transparent.
/// @{
void write_picture(const std::filesystem::path &path, const Executor &executor, View<const double, 2> field,
                   const PictureOptions &options = {});
void write_picture(const std::filesystem::path &path, const Executor &executor, View<const float, 2> field,
                   const PictureOptions &options = {});
/// @}

/// Stored entries in black on white, scaled by a whole factor so that no side exceeds `most_pixels`.
/// In a large matrix, a pixel is black if any entry falls into it.
void write_sparsity_picture(const std::filesystem::path &path, const CsrPattern &pattern,
                            std::size_t most_pixels = 1024);
} // namespace fela
