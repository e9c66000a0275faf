#pragma once

// The context of the blocks on meshes, assembly and matrix-free operators.

#include "manual/algebra.h"

namespace manual
{
inline fela::AffineConstraints zero_on_the_left(const fela::DoFHandler &dofs)
{
  fela::AffineConstraints constraints(dofs);
  fela::VectorTools::interpolate_boundary_values(dofs, 0, 0.0, constraints);
  constraints.close();
  return constraints;
}

/// Poisson's equation on a cube.
struct Cube : InScratchFolder
{
  Cube() { assembler.assemble(A, b, {fela::forms::Diffusion<3>{}, fela::forms::Source<3>{1.0}}); }

  const fela::Mesh mesh = fela::GridGenerator::subdivided_hyper_cube(fela::CellKind::hexahedron, 2);
  const fela::DoFHandler dofs{mesh, fela::FE_Q(4)};
  const fela::AffineConstraints constraints = zero_on_the_left(dofs);
  fela::Assembler assembler{dofs, constraints};
  Matrix A;
  Vector b, x = Vector(dofs.n_dofs());
};

struct Square : InScratchFolder
{
  const fela::Mesh mesh = fela::GridGenerator::subdivided_hyper_cube(fela::CellKind::quadrilateral, 2);
  const fela::DoFHandler velocity_dofs{mesh, fela::FESystem(fela::FE_Q(2), 2)},
      pressure_dofs{mesh, fela::FE_Q(1)};
};

namespace finite_elements_md
{
using namespace fela;
using Context = Cube;

namespace two_spaces
{
struct Context : Square
{
  Context() { none.close(); }

  const AffineConstraints walls = zero_on_the_left(velocity_dofs);
  AffineConstraints none{pressure_dofs};
  const forms::Source<2, 2> force{Tensor<1, 2>{0, -1}};
};
} // namespace two_spaces
} // namespace finite_elements_md

namespace meshes_md
{
using Context = WithMeshFile;

namespace vtu_files
{
struct Context : Square
{
  void check() const
  {
    for (const char *name : {"flow.vtu", "flow.pvd", "flow-0000.vtu"})
      EXPECT_TRUE(std::filesystem::exists(name)) << name;
  }

  const Vector u = Vector(velocity_dofs.n_dofs()), p = Vector(pressure_dofs.n_dofs());
  const Vector indicators = Vector(mesh.n_cells());
  const double time = 0;
};
} // namespace vtu_files
} // namespace meshes_md

namespace matrix_free_md
{
struct Context : Cube
{
  /// The solution is x - x²/2, which the elements hold exactly.
  void check() const
  {
    if (x.l2_norm() != 0)
    {
      EXPECT_NEAR(x.linfty_norm(), 0.5, 1e-7);
    }
  }

  const fela::CUDAWrappers::MatrixFree<3> data{dofs, constraints};
  fela::SolverControl control{100, 1e-10};
};

namespace from_another_mesh_library
{
/// The unit cube as one cell of degree 2.
struct Context : InScratchFolder
{
  Context()
  {
    std::iota(indices.begin(), indices.end(), 0);
    std::iota(corners.begin(), corners.end(), 0);
  }

  const std::size_t n_dofs = 27;
  std::array<fela::Index, 27> indices;
  std::array<fela::Index, 8> corners;
  const std::vector<double> xyz{0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1};
};
} // namespace from_another_mesh_library
} // namespace matrix_free_md
} // namespace manual
