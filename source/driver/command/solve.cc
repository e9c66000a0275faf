#include "driver/command/commands.h"
#include "driver/command/status_line.h"

#include <fela/driver/linear_solver.h>
#include <fela/lac/csr_import.h>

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

/// Everything that was read, on the device.
struct Input
{
  CsrMatrix<double> csr;
  std::vector<Vector> right_hand_sides;
  SolverSettings<double> settings;

  std::size_t n_rows() const { return csr.pattern->n_rows; }
};

struct Outcome
{
  std::string device;
  std::vector<SolveReport> reports; ///< One for each right-hand side.
  double read_seconds = 0;
  double setup_seconds = std::numeric_limits<double>::infinity();
  double solve_seconds = std::numeric_limits<double>::infinity();
  std::size_t peak_bytes = 0;

  /// The one that failed, or else has the largest residual.
  const SolveReport &worst() const
  {
    return *std::ranges::max_element(reports, {}, [](const SolveReport &report) {
      return std::pair(!report.converged, report.relative_residual);
    });
  }
};

double seconds_of(const Executor &executor, FunctionRef<void()> work)
{
  executor.synchronize();
  const auto start = std::chrono::steady_clock::now();
  work();
  executor.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

CsrMatrix<double> read_csr(const Path &path, const Executor &executor, StatusLine &status)
{
  const MatrixMarket::Triplets file = MatrixMarket::read(path, status.reading(path));
  require(file.n_rows == file.n_columns, path.string(), ": cannot solve with a ", file.n_rows, " x ",
          file.n_columns, " matrix: it is not square");
  status.show("sorting the entries");
  return import_coordinates(file.n_rows, file.n_columns, file.values.size(), file.rows, file.columns,
                            executor)
      .with_values(Buffer<double>(file.values, executor));
}

/// A single row counts as a column.
std::vector<Vector> read_columns(const Path &path, std::size_t n, const Executor &executor,
                                 StatusLine &status)
{
  MatrixMarket::Dense file = MatrixMarket::read_dense(path, status.reading(path));
  if (file.n_rows == 1 && file.n_columns == n)
    std::swap(file.n_rows, file.n_columns);
  require(file.n_rows == n && file.n_columns > 0, path.string(), " is ", file.n_rows, " x ", file.n_columns,
          ", but the matrix needs columns of ", n, " entries");
  std::vector<Vector> columns;
  columns.reserve(file.n_columns);
  for (std::size_t column = 0; column < file.n_columns; ++column)
    columns.emplace_back(std::span(file.values).subspan(column * n, n), executor);
  return columns;
}

/// The number of nodes also gives the block size, unless the user has.
void read_coordinates(const Path &path, Input &input, StatusLine &status)
{
  const MatrixMarket::Dense file = MatrixMarket::read_dense(path, status.reading(path));
  const std::size_t n_nodes = file.n_rows, dimension = file.n_columns;
  unsigned &block_size = input.settings.block_size;
  if (block_size == 0 && n_nodes > 0)
    block_size = input.n_rows() / n_nodes;
  require((dimension == 2 || dimension == 3) && n_nodes * block_size == input.n_rows(), path.string(), " is ",
          n_nodes, " x ", dimension, ", which is not a row of 2 or 3 coordinates for each node of the ",
          input.n_rows(), " unknowns");
  std::vector<double> by_node(file.values.size());
  for (std::size_t i = 0; i < by_node.size(); ++i)
    by_node[i] = file.values[i % dimension * n_nodes + i / dimension];
  input.settings.coordinates = Vector(by_node, input.csr.executor());
}

Input read_input(const SolveOptions &options, const Executor &executor, StatusLine &status)
{
  Input input{read_csr(options.file, executor, status), {}, options.settings};
  if (options.rhs.empty())
    input.right_hand_sides.emplace_back(input.n_rows(), executor) = 1;
  else
    input.right_hand_sides = read_columns(options.rhs, input.n_rows(), executor, status);
  if (!options.null_space.empty())
    input.settings.null_space = read_columns(options.null_space, input.n_rows(), executor, status);
  if (!options.coordinates.empty())
    read_coordinates(options.coordinates, input, status);
  input.settings.on_stage = [&status](const std::string &stage) { status.show(stage); };
  return input;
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
  const Executor &executor = input.csr.executor();
  std::vector<Vector> solutions(input.right_hand_sides.size(), Vector(input.n_rows(), executor));
  SolverSettings<double> settings = input.settings;
  std::optional<LinearSolver<double>> solver;
  outcome.setup_seconds =
      std::min(outcome.setup_seconds, seconds_of(executor, [&] {
                 Buffer<double> &values = input.csr.values;
                 const CUDAWrappers::SparseMatrix<double> A(
                     {input.csr.pattern, Buffer<double>::wrap(values.data(), values.size(), executor)});
                 solver.emplace(A, std::move(settings));
               }));
  outcome.reports.clear();
  outcome.solve_seconds = std::min(outcome.solve_seconds, seconds_of(executor, [&] {
                                     for (std::size_t i = 0; i < solutions.size(); ++i)
                                       outcome.reports.push_back(
                                           solve_or_report(*solver, solutions[i], input.right_hand_sides[i]));
                                   }));
  return solutions;
}

void write_columns(const Path &path, const std::vector<Vector> &columns)
{
  const std::size_t n = columns.front().size();
  MatrixMarket::Array<double> values(n * columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i)
    Utilities::CUDA::copy_to_host(columns[i].data(), std::span(values).subspan(i * n, n),
                                  columns[i].executor());
  MatrixMarket::write(path, n, columns.size(), values);
}

Outcome run(const SolveOptions &options)
{
  const Path folder = options.output.parent_path();
  require(folder.empty() || std::filesystem::is_directory(folder), "cannot write ", options.output.string(),
          ": there is no such folder");
  StatusLine status;
  const Executor &executor = default_executor();
  Outcome outcome{executor.name(), {}};
  Input input;
  outcome.read_seconds = seconds_of(executor, [&] { input = read_input(options, executor, status); });

  executor.memory_pool().reset_peak();
  for (unsigned round = 1; round < options.repeat; ++round)
    set_up_and_solve(input, outcome);
  const std::vector<Vector> solutions = set_up_and_solve(input, outcome);
  outcome.peak_bytes = executor.memory_pool().statistics().peak_bytes_in_use;
  if (!options.output.empty())
  {
    status.show("writing the solution");
    write_columns(options.output, solutions);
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
  const Outcome outcome = run(options);
  options.json ? print_json(outcome) : print_report(outcome);
  if (outcome.worst().converged)
    return success;
  std::cerr << "fela: not solved: " << outcome.worst().failure << '\n';
  return not_solved;
}
} // namespace fela::command
