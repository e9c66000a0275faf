#pragma once

#include <fela/io/picture.h>

namespace fela::internal
{
/// The layout of pixels in memory: red, green and blue bytes or one grey sample, and then perhaps opacity.
struct PixelFormat
{
  /// Refuses a picture without pixels, or with too many.
  PixelFormat(std::size_t n_rows, std::size_t n_columns, Palette colors);

  std::size_t rows;
  std::size_t columns;
  Palette palette;
  bool has_opacity = false;
};

void write_png(const std::filesystem::path &path, const PixelFormat &format, const void *pixels);
} // namespace fela::internal
