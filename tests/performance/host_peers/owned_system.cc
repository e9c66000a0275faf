#include "performance/host_peers/peer.h"
#include "performance/host_peers/system_file.h"

#include <mpi.h>

#include <array>
#include <cmath>
#include <fstream>

namespace fela::benchmark
{
namespace
{
/// Reads the entries from `first` to `end` of the file's next array, which has `size`.
template <typename T>
std::vector<T> read_part(std::istream &file, std::int64_t size, std::int64_t first, std::int64_t end)
{
  constexpr std::streamoff bytes = sizeof(T);
  std::vector<T> part(end - first);
  file.seekg(first * bytes, std::ios::cur);
  file.read(reinterpret_cast<char *>(part.data()), (end - first) * bytes);
  file.seekg((size - end) * bytes, std::ios::cur);
  return part;
}

template <typename Values>
void sum_over_ranks(Values &values)
{
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
}
} // namespace

OwnedSystem::OwnedSystem(const std::string &path)
{
  int rank = 0, n_ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  const auto sizes = read_part<SystemFileHeader>(file, 1, 0, 1).front();
  const std::int64_t n_nodes = sizes.n_rows / sizes.block_size, first_node = n_nodes * rank / n_ranks,
                     end_node = n_nodes * (rank + 1) / n_ranks, end_row = end_node * sizes.block_size;
  n_rows = static_cast<int>(sizes.n_rows);
  block_size = static_cast<int>(sizes.block_size);
  first_row = static_cast<int>(first_node * block_size);

  const auto starts = read_part<std::int64_t>(file, n_rows + 1, first_row, end_row + 1);
  for (const std::int64_t start : starts)
    row_starts.push_back(static_cast<int>(start - starts.front()));
  columns = read_part<int>(file, sizes.n_entries, starts.front(), starts.back());
  values = read_part<double>(file, sizes.n_entries, starts.front(), starts.back());
  b = read_part<double>(file, n_rows, first_row, end_row);
  coordinates = read_part<double>(file, 3 * n_nodes, 3 * first_node, 3 * end_node);
}

std::vector<double> OwnedSystem::rigid_body_modes() const
{
  const std::size_t n = b.size();
  std::vector<double> modes(6 * n);
  for (std::size_t node = 0; node < n; node += 3)
    for (std::size_t axis = 0; axis < 3; ++axis)
    {
      const std::size_t next = node + (axis + 1) % 3, last = node + (axis + 2) % 3;
      modes[axis * n + node + axis] = 1;
      modes[(3 + axis) * n + next] = -coordinates[last];
      modes[(3 + axis) * n + last] = coordinates[next];
    }
  return modes;
}

double OwnedSystem::relative_residual(const std::vector<double> &x) const
{
  std::vector<double> whole(n_rows);
  std::ranges::copy(x, whole.begin() + first_row);
  sum_over_ranks(whole);
  std::array<double, 2> squares{};
  for (int row = 0; row < n_owned(); ++row)
  {
    double residual = b[row];
    for (int k = row_starts[row]; k < row_starts[row + 1]; ++k)
      residual -= values[k] * whole[columns[k]];
    squares[0] += residual * residual;
    squares[1] += b[row] * b[row];
  }
  sum_over_ranks(squares);
  return std::sqrt(squares[0] / squares[1]);
}
} // namespace fela::benchmark
