#include "support/mpi/shares.h"

namespace fela::test
{
Share::Share(std::size_t n, std::size_t block_size)
{
  const Communicator world = Communicator::world();
  const auto weight_before = [&](int end_rank) {
    std::size_t sum = 0;
    for (int rank = 0; rank < end_rank; ++rank)
      sum += rank == 1 && world.size() > 2 ? 0 : 4 + rank;
    return sum;
  };
  const auto start = [&](int rank) {
    return n / block_size * weight_before(rank) / weight_before(world.size()) * block_size;
  };
  first = start(world.rank());
  end = start(world.rank() + 1);
}
} // namespace fela::test
