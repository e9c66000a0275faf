#include "io/matrix_market/read.h"

#include "io/tasks.h"

#include <algorithm>
#include <numeric>

namespace fela::MatrixMarket
{
namespace
{
void resize(Triplets &entries, std::size_t size)
{
  entries.rows.resize(size);
  entries.columns.resize(size);
  entries.values.resize(size);
}

void append_mirror_images(const Header &header, Triplets &entries)
{
  constexpr std::size_t part_size = std::size_t{1} << 18;
  const std::size_t n_stored = entries.values.size();
  const std::size_t n_parts = (n_stored + part_size - 1) / part_size;
  const auto for_each_off_diagonal = [&](std::size_t part, const auto &visit) {
    for (std::size_t k = part * part_size; k < std::min(n_stored, (part + 1) * part_size); ++k)
      if (entries.rows[k] != entries.columns[k])
        visit(k);
  };

  std::vector<std::size_t> starts(n_parts + 1, n_stored);
  internal::run_tasks(n_parts, [&](std::size_t part) {
    std::size_t count = 0;
    for_each_off_diagonal(part, [&](std::size_t) { ++count; });
    starts[part + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  resize(entries, starts.back());
  internal::run_tasks(n_parts, [&](std::size_t part) {
    std::size_t image = starts[part];
    for_each_off_diagonal(part, [&](std::size_t k) {
      entries.rows[image] = entries.columns[k];
      entries.columns[image] = entries.rows[k];
      entries.values[image++] = header.mirror_image(entries.values[k]);
    });
  });
}

/// Gives the values of an array their positions and drops the zeros.
void place_array_values(const Header &header, Triplets &entries)
{
  const auto is_nonzero = [](double value) { return value != 0; };
  const std::size_t n_nonzero = std::ranges::count_if(entries.values, is_nonzero);
  entries.rows.reserve(n_nonzero);
  entries.columns.reserve(n_nonzero);

  auto value = entries.values.cbegin();
  for (std::size_t column = 0; value != entries.values.cend(); ++column)
  {
    const std::size_t first_row = header.stores_one_triangle() ? column + (header.is_skew() ? 1 : 0) : 0;
    for (std::size_t row = first_row; row < header.n_rows; ++row)
      if (is_nonzero(*value++))
      {
        entries.rows.push_back(row);
        entries.columns.push_back(column);
      }
  }
  std::erase_if(entries.values, std::not_fn(is_nonzero));
}
} // namespace

Triplets read(Parser &parser, const Progress &progress)
{
  const Header &header = parser.header();
  Triplets entries = parser.read_stored_entries(progress);
  if (header.is_array)
    place_array_values(header, entries);
  if (header.stores_one_triangle())
    append_mirror_images(header, entries);
  return entries;
}

Dense read_dense(Parser &parser, const Progress &progress)
{
  const Header &header = parser.header();
  if (header.is_array && !header.stores_one_triangle())
    return {header.n_rows, header.n_columns, parser.read_stored_entries(progress).values};

  parser.check_memory(header.n_rows * header.n_columns, sizeof(double));
  const Triplets entries = read(parser, progress);
  Array<double> values(header.n_rows * header.n_columns, 0.);
  for (std::size_t k = 0; k < entries.values.size(); ++k)
  {
    double &sum = values[entries.columns[k] * header.n_rows + entries.rows[k]];
    sum += entries.values[k];
    if (!parser.is_in_range(sum))
      parser.refuse_sizes("the sum of the entries in row ", entries.rows[k] + 1, ", column ",
                          entries.columns[k] + 1, " is too large");
  }
  return {header.n_rows, header.n_columns, std::move(values)};
}

Triplets read(const std::filesystem::path &path, const Progress &progress)
{
  Parser parser(path);
  return read(parser, progress);
}

Dense read_dense(const std::filesystem::path &path, const Progress &progress)
{
  Parser parser(path);
  return read_dense(parser, progress);
}
} // namespace fela::MatrixMarket
