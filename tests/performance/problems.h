#pragma once

#include "performance/benchmark.h"

#include <fela/lac/sparse_matrix.h>

#include <string>
#include <vector>

namespace fela::benchmark
{
/// The nine systems on which Fela and its peers are timed; doc/benchmark-problems.md defines them.
inline const std::vector<std::string> standard_problems{
    "poisson-q1-32", "poisson-q1-64", "poisson-q1-128",   "poisson-q1-200",   "poisson-p1-160",
    "poisson-q2-64", "jump-q1-128",   "elasticity-q1-80", "convection-q1-128"};

/// A system as plain arrays on the device.
struct Problem
{
  std::string name;
  CsrMatrix<double> csr;
  DeviceVector<double> b;
  int block_size = 1;
  DeviceVector<double> coordinates; ///< x, y and z of each node in turn.

  std::size_t n_rows() const { return csr.pattern->n_rows; }
  std::size_t n_entries() const { return csr.values.size(); }

  /// Checks the arrays and builds the layout, without copying them.
  CUDAWrappers::SparseMatrix<double> matrix()
  {
    return CUDAWrappers::SparseMatrix<double>(
        {csr.pattern, Buffer<double>::wrap(csr.values.data(), n_entries(), csr.executor())});
  }
};

/// Assembles a ModelProblem. The names "ragged" and "dense-row" stand for made-up patterns instead.
Problem load_problem(const Run &run, const std::string &name);

/// Seeded values between -1 and 1.
template <typename Number>
DeviceVector<Number> random_vector(std::size_t n, const Executor &executor, unsigned seed = 0);
} // namespace fela::benchmark
