#include "support/scratch_folder.h"
#include "support/throws.h"

#include <fela/io/picture.h>

#include <png.h>

#include <cmath>
#include <numeric>

namespace fela::test
{
namespace
{
using testing::ElementsAre;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Decoded
{
  std::size_t rows, columns, channels;
  std::vector<int> samples;
};

/// The samples as they are stored.
Decoded decode(const std::filesystem::path &path)
{
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  require(png_image_begin_read_from_file(&image, path.c_str()) != 0, image.message);
  Decoded picture{image.height, image.width, PNG_IMAGE_PIXEL_CHANNELS(image.format), {}};
  const auto read = [&](auto sample) {
    std::vector<decltype(sample)> samples(picture.rows * picture.columns * picture.channels);
    require(png_image_finish_read(&image, nullptr, samples.data(), 0, nullptr) != 0, image.message);
    picture.samples.assign(samples.begin(), samples.end());
  };
  PNG_IMAGE_PIXEL_COMPONENT_SIZE(image.format) == 2 ? read(std::uint16_t{}) : read(std::uint8_t{});
  return picture;
}

class Picture : public testing::Test
{
protected:
  std::vector<int> samples_of(const std::vector<double> &row, const PictureOptions &options)
  {
    const Buffer<double> values(row);
    write_picture(path, values.executor(), View<const double, 2>(values.data(), {1, row.size()}), options);
    return decode(path).samples;
  }

  Decoded sparsity(std::size_t n_columns, const std::vector<Offset> &row_starts,
                   const std::vector<Index> &columns, std::size_t most_pixels)
  {
    write_sparsity_picture(
        path, {row_starts.size() - 1, n_columns, Buffer<Offset>(row_starts), Buffer<Index>(columns)},
        most_pixels);
    return decode(path);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "picture.png";
};
} // namespace

TEST_F(Picture, AnyRangeSpansThePalette)
{
  for (const auto &[first, step] :
       {std::pair{0.0, 0.01}, {-9.0, 1.0}, {7e4, 1e6}, {0.0, 5e-324}, {1.0, 0x1p-52}})
  {
    const std::vector values{first + step, first, first + 5 * step};
    EXPECT_THAT(samples_of(values, {Palette::gray8}), ElementsAre(51, 0, 255)) << first << ' ' << step;
    EXPECT_THAT(samples_of(values, {Palette::gray16}), ElementsAre(13107, 0, 65535));
  }
  EXPECT_THAT(samples_of({-1.5e308, -0.9e308, 1.5e308}, {Palette::gray8}), ElementsAre(0, 51, 255));
}

TEST_F(Picture, ConstantsGetTheMiddleAndInfinitiesTheEnds)
{
  EXPECT_THAT(samples_of({3, 3}, {Palette::gray8}), ElementsAre(128, 128));
  EXPECT_THAT(samples_of({-infinity, 1, 2, infinity}, {Palette::gray8}), ElementsAre(0, 0, 255, 255));
  EXPECT_THAT(samples_of({infinity, -infinity}, {Palette::gray8}), ElementsAre(255, 0));
}

TEST_F(Picture, AGivenRangeClampsAndKeepsSixteenBitsExact)
{
  EXPECT_THAT(samples_of({-1, 1, 258, 1e5}, {Palette::gray16, {{0, 65535}}}), ElementsAre(0, 1, 258, 65535));
}

TEST_F(Picture, NaNIsTransparent)
{
  EXPECT_THAT(samples_of({NAN, 1, 2}, {Palette::gray8}), ElementsAre(0, 0, 0, 255, 255, 255));
  EXPECT_THAT(samples_of({NAN, 1}, {Palette::gray16}), ElementsAre(0, 0, 32768, 65535));
  EXPECT_THAT(samples_of({NAN}, {}), ElementsAre(0, 0, 0, 0));
}

TEST_F(Picture, TheColorMapGrowsBrighter)
{
  std::vector<double> ramp(64);
  std::iota(ramp.begin(), ramp.end(), 0);
  const std::vector<int> rgb = samples_of(ramp, {});
  ASSERT_EQ(rgb.size(), 3 * ramp.size());
  const auto luma = [&](std::size_t i) {
    return 0.299 * rgb[3 * i] + 0.587 * rgb[3 * i + 1] + 0.114 * rgb[3 * i + 2];
  };
  for (std::size_t i = 1; i < ramp.size(); ++i)
    EXPECT_GT(luma(i), luma(i - 1));
}

TEST_F(Picture, FollowsTheViewsStrides)
{
  Buffer<float> values(std::vector<float>{0, 1, 2, 3, 4, 255});
  write_picture(path, values.executor(), View<float, 2>(values.data(), {2, 3}).transposed(),
                {Palette::gray8});
  EXPECT_THAT(decode(path), testing::FieldsAre(3, 2, 1, ElementsAre(0, 3, 1, 4, 2, 255)));
}

TEST_F(Picture, SparsityIsEnlargedOrCondensed)
{
  EXPECT_THAT(sparsity(2, {0, 1}, {1}, 5),
              testing::FieldsAre(2, 4, 1, ElementsAre(255, 255, 0, 0, 255, 255, 0, 0)));
  EXPECT_THAT(sparsity(5, {0, 0, 1, 2}, {1, 4}, 3),
              testing::FieldsAre(2, 3, 1, ElementsAre(0, 255, 255, 255, 255, 0)));
}

TEST_F(Picture, RefusalsLeaveTheOldFile)
{
  folder.write("picture.png", "old");
  const Buffer<double> value(1);
  const auto draw = [&](std::size_t rows, std::size_t columns) {
    return [=, this, &value] {
      write_picture(path, value.executor(), View<const double, 2>(value.data(), {rows, columns}, {0, 0}));
    };
  };
  EXPECT_THAT(draw(0, 3), throws("cannot draw 0 x 3 pixels"));
  EXPECT_THAT(draw(1, 1'000'001), throws("cannot draw"));
  EXPECT_THAT(draw(100'000, 100'000), throws("cannot draw"));
  EXPECT_THAT([&] { samples_of({1}, {.range = {{2, 1}}}); }, throws("from 2 to 1"));
  EXPECT_THAT([&] { sparsity(4, {0}, {}, 10); }, throws("a matrix of 0 x 4"));
  EXPECT_EQ(folder.read("picture.png"), "old");
  path = folder / "missing/picture.png";
  EXPECT_THAT(draw(1, 1), throws("missing/picture.png: cannot write"));
}
} // namespace fela::test
