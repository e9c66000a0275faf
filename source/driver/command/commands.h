#pragma once

#include <fela/driver/settings.h>

#include <filesystem>

/// The subcommands of `fela`; doc/command.md describes them.
namespace fela::command
{
enum ExitStatus : int
{
  success = 0,
  not_solved = 1,
  bad_input = 2
};

struct CommonOptions
{
  std::filesystem::path file;
  bool json = false;
};

struct SolveOptions : CommonOptions
{
  std::filesystem::path rhs;
  std::filesystem::path output;
  std::filesystem::path coordinates;
  std::filesystem::path null_space;
  SolverSettings<double> settings;
  unsigned repeat = 1;
};

struct InfoOptions : CommonOptions
{
  std::filesystem::path picture;
};

ExitStatus solve(const SolveOptions &options);
ExitStatus info(const InfoOptions &options);
} // namespace fela::command
