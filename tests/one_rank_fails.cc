// The last rank meets an error of its own while the others wait for it. The command's handler must end them.

#include "driver/command/job.h"

int main(int argc, char **argv)
{
  const fela::command::Job job(argc, argv);
  const fela::Communicator world = fela::Communicator::world();
  if (world.rank() < world.size() - 1)
    return world.sum(0);
  job.report_error("out of luck", 1);
  return 1;
}
