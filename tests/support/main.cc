#include "support/device.h"

#include <gmock/gmock.h>

#include <cstdio>

int main(int argc, char **argv)
{
  testing::InitGoogleMock(&argc, argv);
  if (fela::test::requested_device_is_missing())
  {
    std::puts("Skipped: there is no GPU.");
    return fela::test::skipped;
  }
  return RUN_ALL_TESTS();
}
