#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

namespace fela::internal
{
/// A word from a file, made fit for a message: in quotes, short and printable.
std::string quote(std::string_view word);

/// Whether the words differ at most in the case of ASCII letters.
bool same_keyword(std::string_view a, std::string_view b);

/// One line of text, consumed word by word. A word is taken whole or refused: that throws InvalidInput
/// with the bare cause, in which `what` names the thing expected, and the caller adds the place.
class Line
{
public:
  /// Takes the first line off the text.
  static Line take_from(std::string_view &text)
  {
    const std::string_view first = text.substr(0, text.find('\n'));
    text.remove_prefix(first.size() < text.size() ? first.size() + 1 : first.size());
    return Line(first);
  }

  bool empty() const { return next == end; }
  bool starts_with(char character) const { return !empty() && *next == character; }

  std::string_view word(const char *what);

  /// What stands between the next double quote and the line's last.
  std::string_view quoted(const char *what);

  std::uint64_t whole_number(const char *what)
  {
    std::uint64_t value = 0;
    return take_plain_number(value) ? value : unusual_whole_number(what);
  }

  /// A finite number, as C or Fortran prints it.
  double real_number(const char *what)
  {
    double value = 0;
    return take_plain_number(value) ? value : unusual_real_number(what);
  }

  /// Refuses any words that are left.
  void finish()
  {
    if (!empty())
      refuse_rest();
  }

private:
  explicit Line(std::string_view text) : next(text.data()), end(next + text.size()) { skip_blanks(); }

  static bool is_blank(char character) { return character == ' ' || character == '\t' || character == '\r'; }

  void skip_blanks()
  {
    while (next != end && is_blank(*next))
      ++next;
  }

  /// The fast path, which does not look for the end of the word first.
  template <typename Number>
  bool take_plain_number(Number &value)
  {
    const auto [stop, error] = std::from_chars(next, end, value);
    if (error != std::errc() || (stop != end && !is_blank(*stop)) || !std::isfinite(value))
      return false;
    next = stop;
    skip_blanks();
    return true;
  }

  std::uint64_t unusual_whole_number(const char *what);
  double unusual_real_number(const char *what);
  [[noreturn]] void refuse_rest();

  const char *next;
  const char *end;
};
} // namespace fela::internal
