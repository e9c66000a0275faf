#include "io/atomic_file.h"
#include "io/matrix_market/header.h"
#include "io/tasks.h"

#include <fela/base/exceptions.h>
#include <fela/io/matrix_market.h>

#include <algorithm>
#include <array>

namespace fela::MatrixMarket
{
namespace
{
using Path = std::filesystem::path;

/// Appends the lines of the entries from `begin` up to `end`.
using Printer = std::function<void(std::size_t begin, std::size_t end, std::string &text)>;

template <typename Number>
void append(std::string &text, Number number, char separator)
{
  std::array<char, 32> digits;
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
  text += separator;
}

// A float is printed as the double it equals: its own shortest form can round wrongly by way of a double.
void append_value(std::string &text, double value, const Path &path, std::size_t row, std::size_t column)
{
  require(std::isfinite(value), path.native(), ": cannot write the value ", value, " in row ", row,
          ", column ", column, " (counted from 0), which is not finite");
  append(text, value, '\n');
}

void write_file(const Path &path, const std::string &header, std::size_t n_entries, const Printer &print)
{
  constexpr std::size_t part_size = 8192;
  constexpr std::size_t batch_size = 64 * part_size;

  internal::AtomicFile file(path);
  file.write(header);
  std::vector<std::string> parts;
  for (std::size_t batch = 0; batch < n_entries; batch += batch_size)
  {
    parts.resize((std::min(batch_size, n_entries - batch) + part_size - 1) / part_size);
    internal::run_tasks(parts.size(), [&](std::size_t part) {
      // Neighbouring strings share a cache line, so each thread appends to one on its own stack.
      std::string text = std::move(parts[part]);
      text.clear();
      const std::size_t begin = batch + part * part_size;
      print(begin, std::min(begin + part_size, n_entries), text);
      parts[part] = std::move(text);
    });
    for (const std::string &part : parts)
      file.write(part);
  }
  file.commit();
}

template <typename Number>
void write_array(const Path &path, std::size_t n_rows, std::size_t n_columns, std::span<const Number> values)
{
  check_shape(n_rows, n_columns);
  require(values.size() == n_rows * n_columns, path.native(), ": cannot write ", values.size(),
          " values as a ", n_rows, " x ", n_columns, " array");
  write_file(path, concatenate("%%MatrixMarket matrix array real general\n", n_rows, ' ', n_columns, '\n'),
             values.size(), [&](std::size_t begin, std::size_t end, std::string &text) {
               for (std::size_t k = begin; k < end; ++k)
                 append_value(text, values[k], path, k % n_rows, k / n_rows);
             });
}

template <typename Number>
void write_csr(const Path &path, std::size_t n_rows, std::size_t n_columns,
               std::span<const Offset> row_starts, std::span<const Index> columns,
               std::span<const Number> values)
{
  check_shape(n_rows, n_columns);
  require(row_starts.size() == n_rows + 1 && columns.size() == values.size(), path.native(),
          ": cannot write ", n_rows, " rows from ", row_starts.size(), " row starts, ", columns.size(),
          " columns and ", values.size(), " values");
  require(row_starts.front() == 0 && std::ranges::is_sorted(row_starts) &&
              row_starts.back() == std::ssize(values),
          path.native(), ": the row starts must rise from 0 to the number of values, ", values.size());

  const auto print = [&](Offset begin, Offset end, std::string &text) {
    std::size_t row = std::ranges::upper_bound(row_starts, begin) - row_starts.begin() - 1;
    for (Offset k = begin; k < end; ++k)
    {
      while (row_starts[row + 1] <= k)
        ++row;
      require(static_cast<std::size_t>(columns[k]) < n_columns, path.native(), ": row ", row, " has column ",
              columns[k], " in a matrix of ", n_columns, " columns");
      append(text, row + 1, ' ');
      append(text, columns[k] + 1, ' ');
      append_value(text, values[k], path, row, columns[k]);
    }
  };
  write_file(path,
             concatenate("%%MatrixMarket matrix coordinate real general\n", n_rows, ' ', n_columns, ' ',
                         values.size(), '\n'),
             values.size(), print);
}
} // namespace

void write(const Path &path, std::size_t n_rows, std::size_t n_columns, std::span<const double> values)
{
  write_array(path, n_rows, n_columns, values);
}

void write(const Path &path, std::size_t n_rows, std::size_t n_columns, std::span<const float> values)
{
  write_array(path, n_rows, n_columns, values);
}

void write(const Path &path, std::size_t n_rows, std::size_t n_columns, std::span<const Offset> row_starts,
           std::span<const Index> columns, std::span<const double> values)
{
  write_csr(path, n_rows, n_columns, row_starts, columns, values);
}

void write(const Path &path, std::size_t n_rows, std::size_t n_columns, std::span<const Offset> row_starts,
           std::span<const Index> columns, std::span<const float> values)
{
  write_csr(path, n_rows, n_columns, row_starts, columns, values);
}
} // namespace fela::MatrixMarket
