#pragma once

#include <fela/lac/csr.h>

#include <optional>

/// Checks of patterns that come from outside. Each throws InvalidInput naming the fault.
namespace fela::internal
{
void check_shape(std::size_t n_rows, std::size_t n_columns);

/// Returns the number of entries, which must be `expected` if that is known.
std::size_t check_row_starts(const Buffer<Offset> &row_starts, std::optional<std::size_t> expected);

/// Needs valid row starts. Returns whether the columns of every row ascend without repeats.
bool check_columns(const CsrPattern &pattern);

/// `kind` is "row" or "column".
void check_coordinates(const Buffer<Index> &indices, std::size_t bound, const char *kind);
} // namespace fela::internal
