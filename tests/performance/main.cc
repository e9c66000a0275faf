#include "base/launcher.h"
#include "performance/benchmark.h"

#include <fela/base/communicator.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <iostream>

namespace fela::benchmark
{
namespace
{
struct Registration
{
  std::string description;
  std::function<void(const Run &)> run;
};

std::map<std::string, Registration> &suites()
{
  static std::map<std::string, Registration> all;
  return all;
}

void print_row(const Row &row)
{
  std::printf("%-40s %11.1f  %-26s %11.1f %7.2f ", row.name.c_str(), row.seconds * 1e6, row.baseline.c_str(),
              row.baseline_seconds * 1e6, row.baseline_seconds / row.seconds);
  for (const auto &[name, value] : row.details)
    std::printf(" %s=%.*g", name.c_str(), name == "b.x" ? 9 : 4, value);
  std::printf("\n");
  std::fflush(stdout);
}

nlohmann::ordered_json to_json(const Row &row)
{
  nlohmann::ordered_json object{{"name", row.name},
                                {"seconds", row.seconds},
                                {"baseline", row.baseline},
                                {"baseline_seconds", row.baseline_seconds}};
  for (const auto &[name, value] : row.details)
    object[name] = value;
  return object;
}

int run_program(int argc, char **argv)
{
  CLI::App app("Times Fela beside its baselines, on the device that FELA_DEVICE names.");
  std::string list = "Suites:";
  for (const auto &[name, suite] : suites())
    list += "\n  " + name + ": " + suite.description;
  app.footer(list);

  std::vector<std::string> names, problems;
  unsigned seed = 0;
  bool json = false;
  app.add_option("suite", names, "What to time")->required()->check(CLI::IsMember(suites()).description(""));
  app.add_option("--seed", seed, "Moves the vertices of the problems' meshes differently");
  app.add_option("--only", problems, "The problems to run instead of the suite's own")->delimiter(',');
  app.add_flag("--json", json, "Print one JSON list");
  CLI11_PARSE(app, argc, argv);

  std::optional<Utilities::MPI::MPI_InitFinalize> mpi;
  if (internal::launcher::has_started_this_process())
    mpi.emplace(argc, argv);
  const bool prints = Communicator::world().rank() == 0;

  auto rows = nlohmann::ordered_json::array();
  const Run run{default_executor(), seed, problems, [&](const Row &row) {
                  if (prints)
                    json ? rows.push_back(to_json(row)) : print_row(row);
                }};
  if (prints && !json)
    std::printf("%-40s %11s  %-26s %11s %7s\n", run.executor.name().c_str(), "us", "baseline", "us",
                "speedup");
  for (const std::string &name : names)
    suites().at(name).run(run);
  if (prints && json)
    std::cout << rows.dump(2) << '\n';
  return 0;
}
} // namespace

Suite::Suite(std::string name, std::string description, std::function<void(const Run &)> run)
{
  suites().emplace(std::move(name), Registration{std::move(description), std::move(run)});
}
} // namespace fela::benchmark

int main(int argc, char **argv)
try
{
  return fela::benchmark::run_program(argc, argv);
}
catch (const std::exception &error)
{
  std::cerr << "fela-benchmark: " << error.what() << '\n';
  return 2;
}
