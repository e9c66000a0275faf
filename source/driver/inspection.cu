#include "driver/node_blocks.h"

#include <fela/base/hash.h>
#include <fela/driver/inspection.h>
#include <fela/lac/rows.h>

#include <algorithm>
#include <cmath>
#include <limits>

// The matrix is probed by two products, with random vectors u and v that are divided by the roots of the row
// scales. That is the same as probing a matrix whose entries are at most about 1, whatever the units.

namespace fela
{
namespace
{
template <typename Number>
using Matrix = DistributedMatrix<Number>;

/// Returns 1 for a zero.
struct TakeMagnitude
{
  template <typename Number>
  FELA_HOST_DEVICE int operator()(Number &scale, Number diagonal) const
  {
    scale = std::abs(diagonal);
    return diagonal == 0 ? 1 : 0;
  }
};

/// Raises the scales. A very long row is only sampled, since it would keep a GPU waiting for one team.
template <typename Number>
struct FindLargestEntry
{
  CsrView<Number> A;
  Number *scales;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    const Offset stride = 1 + A.length(row) / 2048;
    Number largest = scales[row];
    for (Offset k = A.begin(row) + stride * team.rank, end = A.end(row); k < end; k += stride * team.size)
      largest = Max<Number>{}(largest, std::abs(A.values[k]));
    largest = team.reduce(largest, Max<Number>{});
    if (team.is_leader())
      scales[row] = largest == 0 ? 1 : largest;
  }
};

template <typename Number>
struct FirstNotFinite
{
  const Number *values;
  FELA_HOST_DEVICE std::size_t operator()(std::size_t row) const
  {
    return std::isfinite(values[row]) ? Min<std::size_t>::identity() : row;
  }
};

template <typename Number>
struct MakeProbes
{
  const Number *scales;
  Number *u;
  Number *v;
  std::size_t first_index;

  FELA_HOST_DEVICE void operator()(std::size_t i) const
  {
    const double weight = 1 / std::sqrt(double{scales[i]});
    u[i] = static_cast<Number>(weight * hash_to_unit_interval(2 * (first_index + i)));
    v[i] = static_cast<Number>(weight * hash_to_unit_interval(2 * (first_index + i) + 1));
  }
};

/// Reduce with `Sum<Findings>`.
struct Findings
{
  double asymmetry = 0; ///< u · A v - v · A u.
  double squares = 0;   ///< Of the terms of both sums.
  double smallest_scale = std::numeric_limits<double>::infinity();
  double largest_scale = 0;
  Offset zero_diagonals = 0;
  Offset negative_diagonals = 0;
  Offset decoupled_rows = 0;
  Offset weak_rows = 0; ///< Whose entries far exceed the scale, or are not finite.

  FELA_HOST_DEVICE friend Findings operator+(const Findings &a, const Findings &b)
  {
    return {a.asymmetry + b.asymmetry,
            a.squares + b.squares,
            std::min(a.smallest_scale, b.smallest_scale),
            std::max(a.largest_scale, b.largest_scale),
            a.zero_diagonals + b.zero_diagonals,
            a.negative_diagonals + b.negative_diagonals,
            a.decoupled_rows + b.decoupled_rows,
            a.weak_rows + b.weak_rows};
  }
};

template <typename Number>
struct ExamineRow
{
  const Number *diagonal, *scales, *u, *v, *Au, *Av;

  FELA_HOST_DEVICE Findings operator()(std::size_t i) const
  {
    const double d = diagonal[i], scale = scales[i];
    const double uAv = double{u[i]} * Av[i], vAu = double{v[i]} * Au[i], squares = uAv * uAv + vAu * vAu;
    const double coupling = std::abs(Au[i] - d * u[i]) + std::abs(Av[i] - d * v[i]);
    const bool is_decoupled = coupling < 1e-6 * (std::abs(d * u[i]) + std::abs(d * v[i]));
    return {uAv - vAu, squares, scale, scale, d == 0, d < 0, is_decoupled, !(squares < 100)};
  }
};

template <typename Number>
Findings probe(const Matrix<Number> &A, const DeviceVector<Number> &diagonal,
               const DeviceVector<Number> &scales)
{
  const std::size_t n = scales.size();
  const auto work_vector = [&] { return DeviceVector<Number>(Buffer<Number>(n, A.executor())); };
  auto u = work_vector(), v = work_vector(), Au = work_vector(), Av = work_vector();
  parallel_for(
      A.executor(), n,
      MakeProbes<Number>{scales.data(), u.data(), v.data(), A.row_partitioner()->local_range().first});
  A.vmult(Au, u);
  A.vmult(Av, v);
  return A.get_mpi_communicator().sum(parallel_reduce(
      A.executor(), n,
      ExamineRow<Number>{diagonal.data(), scales.data(), u.data(), v.data(), Au.data(), Av.data()},
      Sum<Findings>{}));
}

template <typename Number>
void require_finite_entries(const Matrix<Number> &A)
{
  const std::size_t n = A.local().m();
  DeviceVector<Number> zeros(n, A.executor()), product = zeros;
  A.vmult(product, zeros);
  const std::size_t row =
      parallel_reduce(A.executor(), n, FirstNotFinite<Number>{product.data()}, Min<std::size_t>{});
  A.get_mpi_communicator().require(row >= n, "row ", A.row_partitioner()->local_range().first + row,
                                   " of the matrix (counted from 0) has an entry that is not finite");
}
} // namespace

template <typename Number>
Inspection<Number> inspect(const Matrix<Number> &A, unsigned block_size)
{
  require(A.m() == A.n(), "cannot solve with a ", A.m(), " x ", A.n(), " matrix: it is not square");
  require(block_size == 0 || A.m() % block_size == 0, "the block size ", block_size, " does not divide the ",
          A.m(), " rows");
  const Partitioner &rows = *A.row_partitioner();
  require(block_size == 0 || internal::owns_whole_nodes(rows, block_size),
          "each rank must own whole nodes of ", block_size, " unknowns");
  const CsrMatrix<Number> &csr = A.local().csr();
  const DeviceVector<Number> diagonal = A.owned_diagonal();
  DeviceVector<Number> scales(Buffer<Number>(diagonal.size(), A.executor()));
  const bool has_zero = A.get_mpi_communicator().any(
      parallel_reduce(A.executor(), scales.size(), entrywise(TakeMagnitude{}, scales.data(), diagonal.data()),
                      Max<int>{}) > 0);
  Findings found = has_zero ? Findings{} : probe(A, diagonal, scales);
  if (has_zero || found.weak_rows > 0)
  {
    for_each_row(*csr.pattern, FindLargestEntry<Number>{csr.view(), scales.data()});
    found = probe(A, diagonal, scales);
  }
  if (!std::isfinite(found.squares))
    require_finite_entries(A);

  MatrixFacts facts{A.m(), A.n_nonzero_elements()};
  facts.symmetric =
      std::abs(found.asymmetry) <= 100 * std::numeric_limits<Number>::epsilon() * std::sqrt(found.squares);
  facts.zero_diagonals = found.zero_diagonals;
  facts.negative_diagonals = found.negative_diagonals;
  facts.decoupled_rows = found.decoupled_rows;
  facts.scale_ratio = std::max(1.0, found.largest_scale / found.smallest_scale);
  facts.block_size = block_size > 0 ? block_size : internal::find_block_size(*csr.pattern, rows);
  return {facts, std::move(scales)};
}

template <typename Number>
Inspection<Number> inspect(const CUDAWrappers::SparseMatrix<Number> &A, unsigned block_size)
{
  return inspect(internal::on_one_process(A), block_size);
}

template Inspection<float> inspect(const CUDAWrappers::SparseMatrix<float> &, unsigned);
template Inspection<double> inspect(const CUDAWrappers::SparseMatrix<double> &, unsigned);
template Inspection<float> inspect(const Matrix<float> &, unsigned);
template Inspection<double> inspect(const Matrix<double> &, unsigned);
} // namespace fela
