#pragma once

#include "io/line.h"

#include <cstddef>

namespace fela::MatrixMarket
{
using internal::Line;

/// What the banner and the size line of a file say.
struct Header
{
  enum class Symmetry
  {
    general,
    symmetric,
    skew_symmetric
  };

  bool is_vector = false;
  bool is_array = false;
  bool is_pattern = false;
  Symmetry symmetry = Symmetry::general;

  std::size_t n_rows = 0;
  std::size_t n_columns = 0;
  /// The number of lines of data.
  std::size_t n_stored = 0;

  void parse_banner(Line line);
  void parse_sizes(Line line);

  bool stores_one_triangle() const { return symmetry != Symmetry::general; }
  bool is_skew() const { return symmetry == Symmetry::skew_symmetric; }
  double mirror_image(double value) const { return is_skew() ? -value : value; }
  std::size_t words_per_entry() const { return is_array ? 1 : (is_vector ? 1 : 2) + (is_pattern ? 0 : 1); }
};

/// Refuses a matrix with more than max_rows rows or columns.
void check_shape(std::size_t n_rows, std::size_t n_columns);
} // namespace fela::MatrixMarket
