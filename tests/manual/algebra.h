#pragma once

// The context of the blocks on matrices, solvers and arrays.

#include "manual/context.h"

#include <fela/fela.h>

#include <numeric>

namespace manual
{
using Vector = fela::DeviceVector<double>;
using Matrix = fela::CUDAWrappers::SparseMatrix<double>;

/// For every block without a context of its own. One that writes to x must solve A x = b.
struct Context : HostSystem
{
  void check() const
  {
    if (x.l2_norm() != 0)
      expect_solution(x.to_host());
  }

  const std::vector<fela::Offset> &row_starts = host_matrix.row_starts;
  const std::vector<fela::Index> &columns = host_matrix.columns;
  const std::vector<double> &values = host_matrix.values, &new_values = values;

  Matrix A = host_matrix.on_device();
  Vector b{host_values}, x = Vector(n);
  fela::SolverControl control{1000, 1e-9};
  fela::SolverCG<Vector> solver{control};
};

namespace solvers_md::settings
{
struct Context : manual::Context
{
  const std::vector<double> xyz = fela::test::random_values(n);
};
} // namespace solvers_md::settings

namespace solvers_md::neumann_problems
{
struct Context : manual::Context
{
  Context()
  {
    host_matrix = fela::test::tridiagonal(n);
    host_matrix(0, 0) = host_matrix(n - 1, n - 1) = 1;
    A = host_matrix.on_device();
    preconditioner.initialize(A);
    ones = 1;
    const double mean = std::reduce(host_values.begin(), host_values.end()) / n;
    for (double &value : host_values)
      value -= mean;
  }

  Vector ones = Vector(n);
  fela::PreconditionJacobi<> preconditioner;
};
} // namespace solvers_md::neumann_problems

namespace multigrid_md::across_ranks
{
struct Context : HostSystem
{
  Context() { b.owned() = Vector(host_values); }
  void check() const { expect_solution(x.gather()); }

  fela::DistributedMatrix<double> A{n, host_matrix.row_starts, host_matrix.columns, host_matrix.values,
                                    fela::Communicator()};
  fela::DistributedVector<double> x{A.row_partitioner()}, b{A.row_partitioner()};
  const Vector own_coordinates{fela::test::random_values(n)};
  fela::SolverControl control{1000, 1e-9};
};
} // namespace multigrid_md::across_ranks

namespace krylov_md
{
struct StokesBlocks : InScratchFolder
{
  const std::size_t n_velocities = 3, n_pressures = 1;
  Matrix viscous = fela::test::tridiagonal(n_velocities).on_device();
  Matrix divergence = fela::test::from_dense({{1, 0, -1}}).on_device();
};

namespace block_vectors_and_matrices
{
using Context = StokesBlocks;
}

namespace saddle_points
{
struct Context : StokesBlocks
{
  Context()
  {
    K.block(0, 0) = std::move(viscous);
    K.block(0, 1) = divergence.transpose();
    K.block(1, 0) = std::move(divergence);
    b.block(0) = 1;
  }

  void check() const { EXPECT_LT(fela::test::distance(x.whole(), {1.5, 2, 1.5, 0}), 1e-8); }

  const fela::PreconditionAMG<double> velocity_preconditioner{viscous};
  const Matrix pressure_mass = fela::test::from_dense({{1}}).on_device();
  fela::BlockSparseMatrix<double> K{2, 2};
  fela::BlockVector<double> x{{n_velocities, n_pressures}}, b = x;
  fela::SolverControl control{100, 1e-10};
};
} // namespace saddle_points
} // namespace krylov_md

namespace files_md
{
struct Context : HostSystem
{
  Context()
  {
    fela::MatrixMarket::write("A.mtx.gz", host_matrix.on_device());
    fela::MatrixMarket::write("b.mtx", Vector(host_values));
  }

  void check() const { expect_solution(fela::MatrixMarket::read_vector<double>("x.mtx").to_host()); }
};
} // namespace files_md

namespace executors_md::memory
{
struct Context : InScratchFolder
{
  void check() const { EXPECT_EQ(host, (std::vector<double>{1, 2, 3})); }

  std::vector<double> host{1, 2, 3};
};
} // namespace executors_md::memory

namespace arrays_md
{
struct Grid : manual::Context
{
  Grid() { grid.copy_from_host(std::vector<double>{1, 5, 3, 4, 2, 6}); }

  const fela::Executor executor = fela::default_executor();
  fela::DeviceMemory2D<double> grid{2, 3};
};

namespace reductions
{
struct Context : Grid
{
  void check() const
  {
    EXPECT_EQ(column_sums.to_host(), (std::vector<double>{5, 7, 9}));
    EXPECT_EQ(row_minima.to_host(), (std::vector<double>{1, 2}));
    EXPECT_EQ(places.to_host(), (std::vector<std::int64_t>{0, 1}));
  }

  Vector column_sums = Vector(3), row_minima = Vector(2);
  fela::Buffer<std::int64_t> places = fela::Buffer<std::int64_t>(2);
  const fela::View<double, 2> field = grid.view();
  const fela::View<double, 1> sums = column_sums.view(), minima = row_minima.view();
  const fela::View<std::int64_t, 1> indices{places.data(), {2}};
};
} // namespace reductions

namespace pictures
{
using Context = Grid;
}
} // namespace arrays_md
} // namespace manual
