#pragma once

#include "support/scratch_folder.h"

#include <fela/base/exceptions.h>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace fela::test
{
/// Reads the files back with meshio, which Debian installs for the system's Python.
struct Meshio : testing::Test
{
  void SetUp() override
  {
    if (std::system(R"(/usr/bin/python3 -c 'import importlib.util as u; exit(not u.find_spec("meshio"))')") !=
        0)
      GTEST_SKIP() << "python3-meshio is not installed";
  }

  nlohmann::json read(const std::string &files) const
  {
    const std::string command =
        concatenate("cd ", folder / ".",
                    " && /usr/bin/python3 '" FELA_IO_TEST_FOLDER "/read_vtk.py' >found.json ", files);
    EXPECT_EQ(std::system(command.c_str()), 0);
    return nlohmann::json::parse(folder.read("found.json"));
  }

  ScratchFolder folder;
};
} // namespace fela::test
