#include "io/png_file.h"

#include <fela/base/atomics.h>
#include <fela/base/parallel.h>
#include <fela/io/picture.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace fela
{
namespace
{
using internal::PixelFormat;
using Range = PictureOptions::Range;

template <typename Number>
struct GatherRows
{
  View<const Number, 2> field;
  double *values;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    values[i] = field(i / field.extent(1), i % field.extent(1));
  }
};

/// Marks the squares of `side` x `side` positions that hold an entry.
struct MarkSquares
{
  PatternView pattern;
  std::size_t side;
  View<int, 2> marks;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    for (Offset k = pattern.begin(row); k < pattern.end(row); ++k)
      atomic_max(marks(row / side, pattern.columns[k] / side), 1);
  }
};

Range finite_range(const std::vector<double> &values)
{
  Range range{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  for (const double value : values)
    if (std::isfinite(value))
      range = {std::min(range.darkest, value), std::max(range.brightest, value)};
  return range.darkest <= range.brightest ? range : Range{0, 0};
}

/// From 0 to 1.
double brightness(double value, const Range &range)
{
  if (value < range.darkest || value > range.brightest)
    return value < range.darkest ? 0 : 1;
  if (range.darkest == range.brightest)
    return 0.5;
  // Halving keeps the widest ranges finite, but would blur the narrowest.
  const double scale = std::isfinite(range.brightest - range.darkest) ? 1 : 0.5;
  return (scale * value - scale * range.darkest) / (scale * range.brightest - scale * range.darkest);
}

double color_map(double level, int channel)
{
  constexpr int last = 5;
  constexpr double stops[last + 1][3]{{8, 12, 60},   {72, 28, 140},  {168, 44, 120},
                                      {228, 92, 56}, {250, 172, 40}, {255, 250, 200}};
  const int below = std::min(static_cast<int>(level * last), last - 1);
  return std::lerp(stops[below][channel], stops[below + 1][channel], level * last - below);
}

template <typename Sample>
void paint(const std::filesystem::path &path, const PixelFormat &format, const std::vector<double> &values,
           const Range &range)
{
  constexpr Sample full = std::numeric_limits<Sample>::max();
  const int n_colors = format.palette == Palette::color_map ? 3 : 1;
  const int n_channels = n_colors + (format.has_opacity ? 1 : 0);
  std::vector<Sample> samples(values.size() * n_channels);
  for (std::size_t i = 0; i < values.size(); ++i)
    if (!std::isnan(values[i]))
    {
      Sample *pixel = &samples[i * n_channels];
      const double level = brightness(values[i], range);
      for (int channel = 0; channel < n_colors; ++channel)
        pixel[channel] =
            static_cast<Sample>(std::lround(n_colors == 1 ? level * full : color_map(level, channel)));
      if (format.has_opacity)
        pixel[n_colors] = full;
    }
  internal::write_png(path, format, samples.data());
}

template <typename Number>
void draw(const std::filesystem::path &path, const Executor &executor, View<const Number, 2> field,
          const PictureOptions &options)
{
  PixelFormat format(field.extent(0), field.extent(1), options.palette);
  if (const auto &range = options.range)
    require(std::isfinite(range->darkest) && std::isfinite(range->brightest) &&
                range->darkest <= range->brightest,
            "a picture's range must be finite and ascend, but it runs from ", range->darkest, " to ",
            range->brightest);

  Buffer<double> gathered(field.size(), executor);
  parallel_for(executor, gathered.size(), GatherRows<Number>{field, gathered.data()});
  const std::vector<double> values = gathered.to_host();
  format.has_opacity = std::ranges::any_of(values, [](double value) { return std::isnan(value); });
  const Range range = options.range ? *options.range : finite_range(values);
  if (options.palette == Palette::gray16)
    paint<std::uint16_t>(path, format, values, range);
  else
    paint<std::uint8_t>(path, format, values, range);
}
} // namespace

void write_picture(const std::filesystem::path &path, const Executor &executor, View<const double, 2> field,
                   const PictureOptions &options)
{
  draw(path, executor, field, options);
}

void write_picture(const std::filesystem::path &path, const Executor &executor, View<const float, 2> field,
                   const PictureOptions &options)
{
  draw(path, executor, field, options);
}

void write_sparsity_picture(const std::filesystem::path &path, const CsrPattern &pattern,
                            std::size_t most_pixels)
{
  require(pattern.n_rows > 0 && pattern.n_columns > 0 && most_pixels > 0, "cannot draw a matrix of ",
          pattern.n_rows, " x ", pattern.n_columns, " in ", most_pixels, " pixels a side");
  const std::size_t longest = std::max(pattern.n_rows, pattern.n_columns);
  const std::size_t side = (longest - 1) / most_pixels + 1;
  const std::size_t zoom = std::max<std::size_t>(1, most_pixels / longest);
  const std::size_t rows = (pattern.n_rows - 1) / side + 1, columns = (pattern.n_columns - 1) / side + 1;
  const PixelFormat format(rows * zoom, columns * zoom, Palette::gray8);

  auto device_marks = Buffer<int>::zeros(rows * columns, pattern.executor());
  parallel_for(pattern.executor(), pattern.n_rows,
               MarkSquares{pattern.view(), side, {device_marks.data(), {rows, columns}}});
  const std::vector<int> marks = device_marks.to_host();
  std::vector<std::uint8_t> pixels(format.rows * format.columns);
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = marks[i / format.columns / zoom * columns + i % format.columns / zoom] != 0 ? 0 : 255;
  internal::write_png(path, format, pixels.data());
}
} // namespace fela
