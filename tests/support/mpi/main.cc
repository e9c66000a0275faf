#include <fela/base/communicator.h>

#include <gmock/gmock.h>

#include <iostream>

int main(int argc, char **argv)
{
  const fela::Utilities::MPI::MPI_InitFinalize mpi(argc, argv);
  const fela::Communicator world = fela::Communicator::world();

  // The other ranks speak only of their failures.
  struct FailurePrinter : testing::EmptyTestEventListener
  {
    void OnTestPartResult(const testing::TestPartResult &result) override
    {
      if (result.failed())
        std::cerr << "On rank " << fela::Communicator::world().rank() << ": " << result << std::flush;
    }
  };
  testing::InitGoogleMock(&argc, argv);
  if (world.rank() > 0)
  {
    auto &listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  return world.max(RUN_ALL_TESTS());
}
