#include "io/png_file.h"

#include "io/atomic_file.h"

#include <fela/base/exceptions.h>

#include <png.h>

#include <memory>

namespace fela::internal
{
PixelFormat::PixelFormat(std::size_t n_rows, std::size_t n_columns, Palette colors)
    : rows(n_rows), columns(n_columns), palette(colors)
{
  constexpr std::size_t longest_side = 1'000'000, most_pixels = 1 << 28; // within libpng's limits
  require(rows <= longest_side && columns <= longest_side && rows * columns > 0 &&
              rows * columns <= most_pixels,
          "cannot draw ", rows, " x ", columns, " pixels: a picture has 1 to ", longest_side,
          " on each side, and at most ", most_pixels, " in all");
}

void write_png(const std::filesystem::path &path, const PixelFormat &format, const void *pixels)
{
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = format.columns;
  image.height = format.rows;
  image.format = (format.palette == Palette::color_map ? PNG_FORMAT_FLAG_COLOR : 0) |
                 (format.palette == Palette::gray16 ? PNG_FORMAT_FLAG_LINEAR : 0) |
                 (format.has_opacity ? PNG_FORMAT_FLAG_ALPHA : 0);

  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  const auto encoded = std::make_unique_for_overwrite<char[]>(size);
  const bool succeeded = png_image_write_to_memory(&image, encoded.get(), &size, 0, pixels, 0, nullptr) != 0;
  require(succeeded, path.string(), ": cannot encode the picture: ", image.message);

  AtomicFile file(path);
  file.write({encoded.get(), size});
  file.commit();
}
} // namespace fela::internal
