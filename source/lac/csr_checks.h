#pragma once

#include <fela/lac/csr.h>

#include <limits>
#include <optional>

/// Checks of indices and patterns that come from outside. Each check_ function throws InvalidInput naming the
/// fault.
namespace fela::internal
{
inline constexpr Offset nowhere = std::numeric_limits<Offset>::max();

/// The position of the first index that is not in [0, bound), or `nowhere`.
Offset first_outside(const Buffer<Index> &indices, std::size_t bound);

/// Whether two arrays on one executor hold the same values. Compiled for Index.
template <typename T>
bool are_equal(const Buffer<T> &a, const Buffer<T> &b);

void check_shape(std::size_t n_rows, std::size_t n_columns);

/// Returns the number of entries, which must be `expected` if that is known.
std::size_t check_row_starts(const Buffer<Offset> &row_starts, std::optional<std::size_t> expected);

/// Needs valid row starts. Returns whether the columns of every row ascend without repeats.
bool check_columns(const CsrPattern &pattern);

/// `kind` is "row" or "column".
void check_coordinates(const Buffer<Index> &indices, std::size_t bound, const char *kind);
} // namespace fela::internal
