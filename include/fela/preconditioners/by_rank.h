#pragma once

#include <fela/lac/distributed/sparse_matrix.h>

namespace fela::internal
{
/// Has each rank set something up from its own rows and columns, and makes them fail together.
template <typename Number, typename SetUp>
void set_up_by_rank(const DistributedMatrix<Number> &A, const SetUp &set_up)
{
  if (A.whole() != nullptr)
    return set_up(*A.whole());
  A.require_square();
  const Communicator &ranks = A.get_mpi_communicator();
  ranks.fail_together([&] {
    try
    {
      set_up(CUDAWrappers::SparseMatrix<Number>(A.owned_block()));
    }
    catch (const InvalidInput &error)
    {
      throw InvalidInput(concatenate("in the block of rank ", ranks.rank(), ", whose first row is ",
                                     A.row_partitioner()->local_range().first, ": ", error.what()));
    }
  });
}
} // namespace fela::internal
