#include "io/line.h"

#include <fela/base/exceptions.h>

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>

namespace fela::internal
{
namespace
{
/// Like std::from_chars, but allows a leading plus sign and demands that nothing follows the number.
template <typename Number>
std::errc parse(std::string_view word, Number &value)
{
  if (word.starts_with('+') && !word.starts_with("+-"))
    word.remove_prefix(1);
  const char *const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  return stop == end ? error : std::errc::invalid_argument;
}

[[noreturn]] void refuse(const char *what, std::string_view word, const char *fault)
{
  throw InvalidInput(concatenate(what, ' ', quote(word), ' ', fault));
}
} // namespace

std::string quote(std::string_view word)
{
  constexpr std::size_t max_length = 40;
  std::string shown(word.substr(0, max_length));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return concatenate('\'', shown, word.size() > max_length ? "...'" : "'");
}

bool same_keyword(std::string_view a, std::string_view b)
{
  return a.size() == b.size() && boost::iequals(a, b, std::locale::classic());
}

std::string_view Line::word(const char *what)
{
  require(!empty(), what, " is missing");
  const std::string_view taken(next, std::find_if(next, end, is_blank));
  next += taken.size();
  skip_blanks();
  return taken;
}

std::string_view Line::quoted(const char *what)
{
  const std::string_view text(next, end);
  const std::size_t closing = text.rfind('"');
  require(starts_with('"') && closing > 0, what, " must stand in double quotes");
  next += closing + 1;
  skip_blanks();
  return text.substr(1, closing - 1);
}

std::uint64_t Line::unusual_whole_number(const char *what)
{
  const std::string_view taken = word(what);
  std::uint64_t value = 0;
  const std::errc error = parse(taken, value);
  if (error == std::errc::result_out_of_range)
    refuse(what, taken, "is too large");
  if (error != std::errc())
    refuse(what, taken, taken.starts_with('-') ? "must not be negative" : "is not a whole number");
  return value;
}

double Line::unusual_real_number(const char *what)
{
  const std::string_view taken = word(what);
  std::string spelling(taken);
  std::ranges::replace_if(spelling, [](char c) { return c == 'D' || c == 'd'; }, 'e');

  double value = 0;
  const std::errc error = parse(spelling, value);
  if (error == std::errc::result_out_of_range)
  {
    // Underflow is reported like overflow, but is only rounding.
    long double wide = 0;
    if (parse(spelling, wide) != std::errc() || std::abs(wide) > 1)
      refuse(what, taken, "is outside the range of double precision");
    return static_cast<double>(wide);
  }
  if (error != std::errc())
    refuse(what, taken, "is not a number");
  if (!std::isfinite(value))
    refuse(what, taken, "is not finite");
  return value;
}

void Line::refuse_rest()
{
  refuse("the word", word("a word"), "is one too many for this line");
}
} // namespace fela::internal
