#include "driver/command/commands.h"
#include "driver/command/job.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>

namespace fela::command
{
namespace
{
template <typename Kind, typename Names>
void add_choice(CLI::App &app, const std::string &option, Kind &kind, const Names &names,
                const std::string &help)
{
  const auto choose = [&](const std::string &name) {
    kind = static_cast<Kind>(std::ranges::find(names, name) - names.begin());
  };
  app.add_option_function<std::string>(option, choose, help)
      ->check(CLI::IsMember(std::vector<std::string>(names.begin(), names.end())))
      ->type_name("NAME");
}

void add_common_options(CLI::App &app, CommonOptions &options)
{
  // The choice replaces the default executor, so that no other device is ever started.
  const auto choose_device = [](const std::string &name) {
    if (name != "auto")
      setenv("FELA_DEVICE", name.c_str(), /*overwrite=*/1);
  };
  app.add_option_function<std::string>("--device", choose_device,
                                       "auto, cuda, cuda:N or host; auto follows FELA_DEVICE")
      ->type_name("NAME");
  app.add_flag("--json", options.json, "Print one JSON object");
}

CLI::App &add_solve(CLI::App &program, SolveOptions &options)
{
  CLI::App &app = *program.add_subcommand("solve", "Solve A x = b");
  SolverSettings<double> &settings = options.settings;
  const auto add_file = [&](const char *name, std::filesystem::path &path, const char *help) {
    return app.add_option(name, path, help)->type_name("FILE");
  };
  const auto at_least = [](int least) {
    return CLI::Range(least, std::numeric_limits<int>::max()).description("");
  };
  add_file("matrix", options.file, "A, as a Matrix Market file, plain or gzipped")->required();
  add_file("--rhs", options.rhs, "b, a column for each system; all ones by default");
  add_file("--output", options.output, "Where to write x");
  app.add_option("--tolerance", settings.tolerance, "For the residual, relative to b")->capture_default_str();
  app.add_option("--max-steps", settings.max_steps, "For all attempts together")
      ->capture_default_str()
      ->check(at_least(0));
  add_choice(app, "--solver", settings.solver, solver_names, "A named one is never replaced");
  add_choice(app, "--preconditioner", settings.preconditioner, preconditioner_names,
             "A named one is never replaced");
  app.add_option("--block-size", settings.block_size, "Unknowns at each node; found by default")
      ->check(at_least(1));
  add_file("--coordinates", options.coordinates, "A row of 2 or 3 for each node, for elasticity");
  add_file("--null-space", options.null_space, "Columns that A maps to zero, for Neumann problems");
  app.add_option("--repeat", options.repeat, "Set up and solve this often, and report the best times")
      ->check(at_least(1));
  add_common_options(app, options);
  app.footer("Exit status: 0 solved, 1 not solved, 2 bad input or usage.");
  return app;
}

void add_info(CLI::App &program, InfoOptions &options)
{
  CLI::App &app = *program.add_subcommand("info", "Describe the devices and the build, a matrix or a mesh");
  CLI::Option *file = app.add_option("file", options.file, "A Matrix Market file, or a Gmsh file named *.msh")
                          ->type_name("FILE");
  app.add_option("--picture", options.picture, "Where to draw the matrix's entries, as a PNG")
      ->type_name("FILE")
      ->needs(file);
  add_common_options(app, options);
}

ExitStatus run(int argc, char **argv)
{
  CLI::App program("Solves the linear systems of finite-element programs, on a GPU if there is one.", "fela");
  program.set_version_flag("--version", "fela " FELA_VERSION);
  program.require_subcommand(1);
  SolveOptions solve_options;
  InfoOptions info_options;
  const CLI::App &solve_command = add_solve(program, solve_options);
  add_info(program, info_options);
  const Communicator ranks = Communicator::world();
  std::optional<CLI::ParseError> objection; // a call for help is one too
  try
  {
    program.parse(argc, argv);
  }
  catch (const CLI::ParseError &error)
  {
    objection = error;
  }
  if (const int first = ranks.min(objection ? ranks.rank() : ranks.size()); first < ranks.size())
    return ranks.broadcast(ranks.rank() == first ? program.exit(*objection) : 0, first) == 0 ? success
                                                                                             : bad_input;

  ExitStatus status = solve_command.parsed() ? solve(solve_options) : success;
  ranks.fail_together([&] {
    if (!solve_command.parsed() && ranks.rank() == 0)
      status = info(info_options);
    require(std::cout.flush().good(), "cannot write to standard output");
  });
  return status;
}
} // namespace
} // namespace fela::command

int main(int argc, char **argv)
{
  using namespace fela::command;
  std::signal(SIGXFSZ, SIG_IGN); // a limit on the size of files is then reported like a full disk
  const Job job(argc, argv);
  try
  {
    return run(argc, argv);
  }
  catch (const std::bad_alloc &)
  {
    job.report_error("the host has run out of memory", not_solved);
    return not_solved;
  }
  catch (const std::exception &error)
  {
    const ExitStatus status =
        dynamic_cast<const fela::OutOfMemory *>(&error) != nullptr ? not_solved : bad_input;
    job.report_error(error.what(), status);
    return status;
  }
}
