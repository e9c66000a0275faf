// Runs a program that knows nothing of CTest, or has CTest skip it when FELA_DEVICE names a missing GPU.

#include "support/device.h"

#include <unistd.h>

#include <cstdio>

int main(int argc, char **argv)
{
  if (argc < 2)
  {
    std::fputs("Usage: run-unless-device-is-missing PROGRAM [ARGUMENT...]\n", stderr);
    return EXIT_FAILURE;
  }
  if (fela::test::requested_device_is_missing())
    return fela::test::skipped;
  execv(argv[1], argv + 1);
  std::perror(argv[1]);
  return EXIT_FAILURE;
}
