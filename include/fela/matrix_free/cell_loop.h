#pragma once

#include <fela/base/executor.h>
#include <fela/base/types.h>
#include <fela/matrix_free/shapes.h>

#include <span>

/// @file
/// What a compiled physics is given to work on. A slot is one component of one node of one cell; slots are
/// numbered by component, then cell, then node. The pointers lead into the executor's memory.

namespace fela::matrix_free
{
/// For exponents up to 3.
FELA_HOST_DEVICE constexpr int power(int base, int exponent)
{
  return exponent == 0 ? 1 : exponent == 1 ? base : exponent == 2 ? base * base : base * base * base;
}

/// Where a cell stores point `number` of its lattice. Kernels work along lines in x, so neighbouring lines
/// lie side by side.
FELA_HOST_DEVICE constexpr int stored_place(int number, int n_1d, int n_lines)
{
  return number % n_1d * n_lines + number / n_1d;
}

/// The function that an operator acts on, as the slots see it.
template <typename Number>
struct Operand
{
  const Index *sources; ///< Of each slot.
  Index n_owned;
  const Number *owned;
  const Number *others; ///< Ghosts, and then the constrained unknowns.

  FELA_HOST_DEVICE Number operator[](Index slot) const
  {
    const Index source = sources[slot];
    return *(source < n_owned ? owned + source : others + (source - n_owned));
  }
};

/// A constant, or a value for each cell or point.
template <typename Number>
struct CoefficientView
{
  Number constant;
  const Number *values; ///< Null for the constant.
  int cell_stride;
  int point_stride;

  FELA_HOST_DEVICE Number operator()(Index cell, int place) const
  {
    return values[std::ptrdiff_t{cell} * cell_stride + place * point_stride];
  }
};

/// The numbers that describe a straight-sided cell: the coefficients of x, y, xy, z, ... in its map, padded
/// to a multiple of 16 bytes.
template <typename Number>
FELA_HOST_DEVICE constexpr int straight_cell_size(int dim)
{
  constexpr int unit = 16 / sizeof(Number);
  return (dim * ((1 << dim) - 1) + unit - 1) / unit * unit;
}

/// The numbers for each point of a curved cell: its Jacobian. An isotropic physics cannot tell if that is
/// turned into a triangle.
FELA_HOST_DEVICE constexpr int curved_point_size(int dim, bool is_isotropic)
{
  return is_isotropic ? dim * (dim + 1) / 2 : dim * dim;
}

/// The maps of all cells.
template <typename Number>
struct GeometryView
{
  bool is_curved;
  const Number *numbers; ///< By cell; if curved, then by entry of the Jacobian, and then by point.
};

/// All that a physics needs of the cells.
template <typename Number>
struct CellData
{
  const Executor &executor;
  const Shapes &shapes;
  Index n_cells;
  GeometryView<Number> geometry;
  std::span<const CoefficientView<Number>> coefficients;
};

/// A request for the matrix of a linear physics at each point, in reference coordinates and without weights.
/// Part 0 of a function is its value, and part 1 + a its derivative along axis a.
template <typename Number>
struct Samples
{
  Index first_cell;
  Index n_cells;
  int trial_component;
  int test_component;
  Number *entries; ///< By cell, trial part, test part and point, for the parts that the physics uses.
};
} // namespace fela::matrix_free
