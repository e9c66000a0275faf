#include "driver/command/commands.h"
#include "driver/command/input.h"

#include <fela/driver/linear_solver.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>

namespace fela::command
{
namespace
{
using Vector = DeviceVector<double>;
using Path = std::filesystem::path;

struct Outcome
{
  std::string device;
  int n_ranks = 1;
  std::vector<SolveReport> reports; ///< One for each right-hand side.
  double read_seconds = 0;
  double setup_seconds = std::numeric_limits<double>::infinity();
  double solve_seconds = std::numeric_limits<double>::infinity();
  std::size_t peak_bytes = 0; ///< Of the rank that needs most.

  /// The one that failed, or else has the largest residual.
  const SolveReport &worst() const
  {
    return *std::ranges::max_element(reports, {}, [](const SolveReport &report) {
      return std::pair(!report.converged, report.relative_residual);
    });
  }
};

/// From when all ranks are ready until the last has finished.
double seconds_of(FunctionRef<void()> work)
{
  const auto when_all_are_idle = [] {
    default_executor().synchronize();
    Communicator::world().all(true);
    return std::chrono::steady_clock::now();
  };
  const auto start = when_all_are_idle();
  work();
  return std::chrono::duration<double>(when_all_are_idle() - start).count();
}

SolveReport solve_or_report(LinearSolver<double> &solver, Vector &x, const Vector &b)
try
{
  return solver.solve(x, b);
}
catch (const SolveFailure &failure)
{
  return failure.report;
}

/// Returns the solutions.
std::vector<Vector> set_up_and_solve(Input &input, Outcome &outcome)
{
  std::vector<Vector> solutions(input.right_hand_sides.size(), Vector(input.n_rows()));
  SolverSettings<double> settings = input.settings;
  std::optional<LinearSolver<double>> solver;
  outcome.setup_seconds = std::min(outcome.setup_seconds,
                                   seconds_of([&] { solver.emplace(input.matrix(), std::move(settings)); }));
  outcome.reports.clear();
  outcome.solve_seconds = std::min(outcome.solve_seconds, seconds_of([&] {
                                     for (std::size_t i = 0; i < solutions.size(); ++i)
                                       outcome.reports.push_back(
                                           solve_or_report(*solver, solutions[i], input.right_hand_sides[i]));
                                   }));
  return solutions;
}

Outcome run(const SolveOptions &options, const Communicator &ranks)
{
  const Path folder = options.output.parent_path();
  ranks.require(ranks.rank() > 0 || folder.empty() || std::filesystem::is_directory(folder), "cannot write ",
                options.output.string(), ": there is no such folder");
  StatusLine status;
  Outcome outcome;
  ranks.fail_together([&] { outcome.device = default_executor().name(); });
  outcome.n_ranks = ranks.size();
  std::optional<Input> input;
  outcome.read_seconds = seconds_of([&] { input.emplace(options, ranks, status); });

  MemoryPool &pool = default_executor().memory_pool();
  pool.reset_peak();
  for (unsigned round = 1; round < options.repeat; ++round)
    set_up_and_solve(*input, outcome);
  const std::vector<Vector> solutions = set_up_and_solve(*input, outcome);
  outcome.peak_bytes = ranks.max(pool.statistics().peak_bytes_in_use);
  if (!options.output.empty())
  {
    status.show("writing the solution");
    input->write(options.output, solutions);
  }
  return outcome;
}

void print_json(const Outcome &outcome)
{
  const SolveReport &worst = outcome.worst();
  auto attempts = nlohmann::ordered_json::array();
  for (std::size_t column = 0; column < outcome.reports.size(); ++column)
    for (const SolveReport::Attempt &attempt : outcome.reports[column].attempts)
      attempts.push_back({{"column", column},
                          {"solver", name_of(attempt.solver)},
                          {"preconditioner", name_of(attempt.preconditioner)},
                          {"reason", attempt.reason},
                          {"steps", attempt.steps},
                          {"outcome", attempt.outcome}});
  nlohmann::ordered_json object{
      {"device", outcome.device},
      {"ranks", outcome.n_ranks},
      {"rows", worst.matrix.rows},
      {"entries", worst.matrix.entries},
      {"solver", name_of(worst.solver)},
      {"preconditioner", name_of(worst.preconditioner)},
      {"converged", worst.converged},
      {"steps", std::ranges::max_element(outcome.reports, {}, &SolveReport::steps)->steps},
      {"relative_residual", worst.relative_residual},
      {"read_seconds", outcome.read_seconds},
      {"setup_seconds", outcome.setup_seconds},
      {"solve_seconds", outcome.solve_seconds},
      {"peak_device_bytes", outcome.peak_bytes},
      {"block_size", worst.matrix.block_size},
      {"renumbered", worst.renumbered},
      {"attempts", attempts}};
  if (!worst.converged)
    object["failure"] = worst.failure;
  std::cout << object.dump(2) << '\n';
}

std::string readable_time(double seconds)
{
  return concatenate(std::fixed, std::setprecision(2), seconds < 1 ? 1e3 * seconds : seconds,
                     seconds < 1 ? " ms" : " s");
}

void print_report(const Outcome &outcome)
{
  std::cout << "Device    " << outcome.device << '\n';
  if (outcome.n_ranks > 1)
    std::cout << "Ranks     " << outcome.n_ranks
              << "; the device is the first one's, and the memory the largest\n";
  if (const auto &reports = outcome.reports; reports.size() > 1)
    std::cout << "Columns   " << std::ranges::count(reports, true, &SolveReport::converged) << " of "
              << reports.size() << " solved; the worst is number " << &outcome.worst() - reports.data() + 1
              << '\n';
  std::cout << outcome.worst() << "Time      reading " << readable_time(outcome.read_seconds) << ", set-up "
            << readable_time(outcome.setup_seconds) << ", solve " << readable_time(outcome.solve_seconds)
            << '\n'
            << "Memory    " << std::fixed << std::setprecision(1)
            << 1e-6 * static_cast<double>(outcome.peak_bytes) << " MB at the peak\n";
}
} // namespace

ExitStatus solve(const SolveOptions &options)
{
  const Communicator ranks = Communicator::world();
  const Outcome outcome = run(options, ranks);
  if (ranks.rank() == 0)
  {
    options.json ? print_json(outcome) : print_report(outcome);
    if (!outcome.worst().converged)
      std::cerr << "fela: not solved: " << outcome.worst().failure << '\n';
  }
  return outcome.worst().converged ? success : not_solved;
}
} // namespace fela::command
