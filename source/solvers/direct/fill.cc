#include "solvers/direct/eigen_matrix.h"
#include "solvers/direct/factors.h"

#include <Eigen/OrderingMethods>

namespace fela::internal
{
namespace
{
using Sparse = Eigen::SparseMatrix<double>;
using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;

/// Counts the entries of a Cholesky factor. Its row k is the union of the paths in the elimination tree that
/// lead to k from `neighbour(i, k)`, for the entries i of the column that is eliminated k-th.
template <typename Neighbour>
std::size_t count_paths(const Sparse &A, const Permutation &column_at, std::size_t enough,
                        const Neighbour &neighbour)
{
  const int n = static_cast<int>(A.cols());
  std::vector<int> parent(n, n), last_visitor(n, -1);
  std::size_t count = n;
  for (int k = 0; k < n && count <= enough; ++k)
    for (Sparse::InnerIterator entry(A, column_at.indices()[k]); entry; ++entry)
      for (int node = neighbour(entry.index(), k); node < k && last_visitor[node] != k; node = parent[node])
      {
        last_visitor[node] = k;
        parent[node] = std::min(parent[node], k);
        ++count;
      }
  return count;
}
} // namespace

std::size_t count_factor_entries(const CsrPattern &pattern, bool is_cholesky, std::size_t enough)
{
  const Sparse A = to_eigen(pattern, std::vector<double>(pattern.n_entries(), 1));
  Permutation column_at, place_of;
  if (is_cholesky)
  {
    Eigen::AMDOrdering<int>()(A, column_at);
    place_of = column_at.inverse();
    return count_paths(A, column_at, enough, [&](int row, int) { return place_of.indices()[row]; });
  }

  // Whatever the pivots, L and U fit in the Cholesky factor of AᵀA (George and Ng, 1987). There the columns
  // of each row of A form a clique, for which its first column can stand.
  Eigen::COLAMDOrdering<int>()(A, place_of);
  column_at = place_of.inverse();
  std::vector<int> first_column(pattern.n_rows, std::numeric_limits<int>::max());
  return count_paths(A, column_at, enough,
                     [&](int row, int k) { return first_column[row] = std::min(first_column[row], k); });
}
} // namespace fela::internal
