#include "io/matrix_market/header.h"

#include <fela/base/exceptions.h>
#include <fela/base/types.h>

#include <initializer_list>

namespace fela::MatrixMarket
{
using internal::same_keyword;

namespace
{
std::string_view take_keyword(Line &line, const char *what, std::initializer_list<std::string_view> keywords)
{
  const std::string_view word = line.word(what);
  require(!same_keyword(word, "complex"), "the values are complex, and only real systems are supported");
  std::string choices;
  for (const std::string_view keyword : keywords)
  {
    if (same_keyword(word, keyword))
      return keyword;
    choices += concatenate(choices.empty() ? "" : ", ", keyword);
  }
  throw InvalidInput(concatenate(what, ' ', internal::quote(word), " is not one of ", choices));
}
} // namespace

void check_shape(std::size_t n_rows, std::size_t n_columns)
{
  require(n_rows <= max_rows && n_columns <= max_rows, "the size ", n_rows, " x ", n_columns,
          " exceeds the limit of ", max_rows, " rows or columns");
}

void Header::parse_banner(Line line)
{
  require(
      same_keyword(line.word("the banner"), "%%MatrixMarket"),
      "a Matrix Market file starts with a banner such as '%%MatrixMarket matrix coordinate real general'");
  is_vector = take_keyword(line, "the banner's object", {"matrix", "vector"}) == "vector";
  is_array = take_keyword(line, "the banner's format", {"coordinate", "array"}) == "array";
  is_pattern =
      take_keyword(line, "the banner's field", {"real", "double", "integer", "pattern"}) == "pattern";
  const std::string_view kind =
      take_keyword(line, "the banner's symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (kind != "general")
    symmetry = kind == "skew-symmetric" ? Symmetry::skew_symmetric : Symmetry::symmetric;
  line.finish();

  require(!(is_array && is_pattern), "a pattern must be in coordinate format");
  require(!(is_vector && stores_one_triangle()), "a vector cannot be ", kind);
}

void Header::parse_sizes(Line line)
{
  n_rows = line.whole_number("the number of rows");
  n_columns = is_vector ? 1 : line.whole_number("the number of columns");
  check_shape(n_rows, n_columns);
  require(!stores_one_triangle() || n_rows == n_columns, "a matrix with symmetry must be square, not ",
          n_rows, " x ", n_columns);

  if (!is_array)
    n_stored = line.whole_number("the number of entries");
  else if (stores_one_triangle())
    n_stored = n_rows * (n_rows + 1) / 2 - (is_skew() ? n_rows : 0);
  else
    n_stored = n_rows * n_columns;
  line.finish();
}
} // namespace fela::MatrixMarket
