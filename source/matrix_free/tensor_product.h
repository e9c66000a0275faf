#pragma once

#include <fela/base/buffer.h>
#include <fela/base/parallel_teams.h>
#include <fela/matrix_free/cell_loop.h>
#include <fela/matrix_free/kernel/line_operator.h>

namespace fela::matrix_free
{
/// A matrix along each axis of a cell, by sum factorisation. The sizes are known only at run time, which
/// suits everything but the operators themselves.
template <typename Number>
struct TensorProduct
{
  int dim;
  int n_out;
  int n_in;
  const Number *matrices[3];

  FELA_HOST_DEVICE int n_inputs() const { return power(n_in, dim); }
  FELA_HOST_DEVICE int n_outputs() const { return power(n_out, dim); }
  FELA_HOST_DEVICE int room() const { return n_in > n_out ? n_inputs() : n_outputs(); }

  Lanes teams() const { return {Lanes::for_items(room()).size, 2 * room() * sizeof(Number)}; }

  /// Calls `store(i, value)` for each result, given `load(i)`. One i always goes to the same member.
  template <typename Load, typename Store>
  FELA_HOST_DEVICE void operator()(const Team &team, const Load &load, const Store &store) const
  {
    Number *in = team.scratch<Number>(), *out = in + room();
    for (int i = team.rank, end = n_inputs(); i < end; i += team.size)
      in[i] = load(i);
    // Each sweep takes the fastest axis and makes it the slowest.
    for (int axis = 0, n_lines = power(n_in, dim - 1); axis < dim; ++axis, n_lines = n_lines / n_in * n_out)
    {
      team.sync();
      const Number *matrix = axis == 0 ? matrices[0] : axis == 1 ? matrices[1] : matrices[2];
      for (int line = team.rank; line < n_lines; line += team.size)
        apply_to_line(matrix, in + line * n_in, out + line, n_lines);
      Number *const next = in;
      in = out;
      out = next;
    }
    team.sync();
    for (int i = team.rank, end = n_outputs(); i < end; i += team.size)
      store(i, in[i]);
    team.sync();
  }

private:
  static constexpr int longest_line = 10;

  /// Finds the line's length among the constants, so that the line stays in registers.
  template <int length = 1>
  FELA_HOST_DEVICE void apply_to_line(const Number *matrix, const Number *in, Number *out, int stride) const
  {
    if constexpr (length < longest_line)
      if (n_in > length)
        return apply_to_line<length + 1>(matrix, in, out, stride);
    const Line<length, Number> line = load_line<length>(in, 1);
    for (int o = 0; o < n_out; ++o)
      out[o * stride] = load_line<length>(matrix + o * length, 1) * line;
  }
};

/// A TensorProduct with one matrix for all axes, which it owns.
template <typename Number>
class StoredProduct
{
public:
  StoredProduct(int dim, const Table &table, const Executor &executor)
      : entries(std::vector<Number>(table.entries.begin(), table.entries.end()), executor),
        product{dim, table.n_rows, table.n_columns, {entries.data(), entries.data(), entries.data()}}
  {}

  const TensorProduct<Number> &view() const { return product; }

private:
  Buffer<Number> entries;
  TensorProduct<Number> product;
};

/// A coarse cell sees the nodes or points of its `n_pieces`^dim fine cells as one lattice. For each place in
/// it, this is where the number is stored among those cells'. Within a cell, `stored_as_points` picks
/// stored_place().
inline std::vector<int> fine_places(int dim, int n_pieces, int n_1d, bool stored_as_points)
{
  const int side = n_pieces * n_1d;
  std::vector<int> places(power(side, dim));
  for (int i = 0; i < std::ssize(places); ++i)
  {
    int piece = 0, number = 0;
    for (int axis = 0; axis < dim; ++axis)
    {
      const int along = i / power(side, axis) % side;
      piece += along / n_1d * power(n_pieces, axis);
      number += along % n_1d * power(n_1d, axis);
    }
    places[i] = piece * power(n_1d, dim) +
                (stored_as_points ? stored_place(number, n_1d, power(n_1d, dim - 1)) : number);
  }
  return places;
}

/// The positions along an axis of that lattice.
inline std::vector<double> in_pieces(int n_pieces, const std::vector<double> &positions)
{
  std::vector<double> result;
  for (int piece = 0; piece < n_pieces; ++piece)
    for (const double x : positions)
      result.push_back((piece + x) / n_pieces);
  return result;
}
} // namespace fela::matrix_free
