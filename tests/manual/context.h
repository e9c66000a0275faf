#pragma once

#include "support/matrices.h"
#include "support/scratch_folder.h"

#include <gtest/gtest.h>

#include <iostream>

/// What the manual's blocks take for granted. A block passes if it throws nothing and check() holds after it.
namespace manual
{
/// Runs a block in an empty folder.
class InScratchFolder
{
public:
  InScratchFolder() { std::filesystem::current_path(folder / "."); }
  ~InScratchFolder() { std::filesystem::current_path(before); }

  void check() const {}

protected:
  const fela::test::ScratchFolder folder;

private:
  const std::filesystem::path before = std::filesystem::current_path();
};

/// A small positive definite system on the host.
struct HostSystem : InScratchFolder
{
  void expect_solution(const std::vector<double> &x) const
  {
    EXPECT_LT(host_matrix.relative_residual(x, host_values), 1e-7);
  }

  fela::test::HostMatrix host_matrix = fela::test::poisson_3d(6);
  const std::size_t n = host_matrix.n_rows();
  std::vector<double> host_values = fela::test::random_values(n);
};

/// One tetrahedron, with two named faces.
struct WithMeshFile : InScratchFolder
{
  WithMeshFile()
  {
    folder.write("part.msh",
                 "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
                 "$PhysicalNames\n2\n2 1 \"clamped\"\n2 2 \"wall\"\n$EndPhysicalNames\n"
                 "$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n$EndNodes\n"
                 "$Elements\n3\n1 2 2 1 1 1 2 3\n2 2 2 2 2 1 2 4\n3 4 2 3 1 1 2 3 4\n$EndElements\n");
  }
};
} // namespace manual
