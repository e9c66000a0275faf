#pragma once

#include "support/matrices.h"

#include <fela/multigrid/amg.h>

#include <array>
#include <functional>

/// Systems for the multigrid tests, assembled by plain loops.
namespace fela::test
{
using Point = std::array<double, 3>;

/// Trilinear elements on a box of equal cells.
struct Box
{
  std::array<int, 3> cells;
  Point cell_size{1, 1, 1};

  std::size_t n_nodes() const { return std::size_t{1} * (cells[0] + 1) * (cells[1] + 1) * (cells[2] + 1); }
  std::array<int, 3> lattice(std::size_t node) const;
  Values coordinates() const;

  /// -∇·(a ∇u) + wind·∇u with streamline stabilisation, and no boundary condition; `a` takes a cell's lowest
  /// node.
  HostMatrix diffusion(const std::function<double(std::array<int, 3>)> &a, const Point &wind = {}) const;
  HostMatrix laplace() const
  {
    return diffusion([](std::array<int, 3>) { return 1.0; });
  }
  HostMatrix elasticity() const;

  /// The unknowns at x = 0.
  std::vector<std::size_t> left_face(int components = 1) const;
};

/// Clears the rows and columns of some unknowns, and puts `diagonal` on their diagonal.
HostMatrix fixed(HostMatrix A, const std::vector<std::size_t> &unknowns, double diagonal = 1);

/// Adds one unknown that is weakly coupled to all others.
HostMatrix with_dense_row(const HostMatrix &grid);

using AMGData = PreconditionAMG<double>::AdditionalData;

struct Outcome
{
  unsigned steps;
  double residual; ///< Relative, recomputed on the host.
  AMGStatistics statistics;
  Values x;
};

/// CG, or BiCGStab without symmetry, to 1e-8 within 300 steps. The right-hand side defaults to ones.
Outcome solve_with_amg(const HostMatrix &A, const AMGData &data = {}, Values b = {});
} // namespace fela::test
