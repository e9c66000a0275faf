#include "performance/host_peers/system_file.h"
#include "performance/host_peers/tuned_settings.h"
#include "performance/problems.h"
#include "performance/solve_suite.h"

#include <fela/base/communicator.h>

#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

// Debian builds neither hypre nor Trilinos with threads, so the peers run in a program of their own, with an
// MPI rank for each of Fela's threads.

namespace fela::benchmark
{
namespace
{
namespace fs = std::filesystem;

/// The standard equations at about 250,000 rows, and at about a million.
const std::vector<std::string> host_problems{"poisson-q1-64",  "poisson-p1-64",    "poisson-q2-32",
                                             "jump-q1-64",     "elasticity-q1-43", "convection-q1-64",
                                             "poisson-q1-101", "poisson-p1-101",   "poisson-q2-50",
                                             "jump-q1-101",    "elasticity-q1-69", "convection-q1-101"};

struct TemporaryFolder
{
  TemporaryFolder()
  {
    std::string name = fs::temp_directory_path() / "fela-peers-XXXXXX";
    require(mkdtemp(name.data()) != nullptr, "cannot make the folder ", name);
    path = name;
  }
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder()
  {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

void write_system(const Problem &problem, const fs::path &path)
{
  std::ofstream file(path, std::ios::binary);
  const auto write = [&](const auto &array) {
    file.write(reinterpret_cast<const char *>(array.data()),
               static_cast<std::streamsize>(array.size() * sizeof *array.data()));
  };
  write(std::array{SystemFileHeader{static_cast<Offset>(problem.n_rows()),
                                    static_cast<Offset>(problem.n_entries()), problem.block_size}});
  write(problem.csr.pattern->row_starts);
  write(problem.csr.pattern->columns);
  write(problem.csr.values);
  write(problem.b);
  write(problem.coordinates);
  require(file.flush().good(), "cannot write ", path);
}

/// What the program prints goes to standard error, as standard output may be one JSON list.
void run_program(std::vector<std::string> words)
{
  std::vector<char *> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string &word : words)
    arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  require(status == 0 && waitpid(child, &status, 0) == child && status == 0, "the peers' program failed");
}

/// Each of the problem's tuned settings, with its results.
nlohmann::json time_peers(const Run &run, const std::string &name, const fs::path &program)
{
  const TemporaryFolder folder;
  const fs::path system = folder.path / "system", trials = folder.path / "trials.json";
  write_system(load_problem(run, name), system);
  std::ofstream(trials) << tuned_settings(name);

  // The peers get huge pages, as Fela's pool does.
  std::istringstream launcher("env GLIBC_TUNABLES=glibc.malloc.hugetlb=1 " FELA_MPIRUN);
  std::vector<std::string> words(std::istream_iterator<std::string>(launcher), {});
  words.insert(words.end(), {std::to_string(run.executor.n_threads()), program, system, trials});
  run_program(std::move(words));
  return nlohmann::json::parse(std::ifstream(trials));
}

Row compare(const Run &run, const std::string &name, const fs::path &program)
{
  Row row = time_solve(run, name);
  row.details["cores"] = run.executor.n_threads();
  row.baseline = "no peer converged";
  for (const nlohmann::json &trial : time_peers(run, name, program))
  {
    // A peer stops on the residual of its recurrence, from which the true one may drift a little.
    if (!trial["residual"].is_number() || trial["residual"] > 1.1e-8)
      continue;
    const std::string peer = trial["peer"];
    const double seconds = trial["seconds"];
    double &best_ms = row.details.try_emplace(peer + "_ms", 1e3 * seconds).first->second;
    best_ms = std::min(best_ms, 1e3 * seconds);
    if (row.baseline_seconds > 0 && seconds >= row.baseline_seconds)
      continue;
    row.baseline = peer == "hypre" ? "hypre BoomerAMG" : "Trilinos ML";
    row.baseline_seconds = seconds;
    row.details["baseline_setup_ms"] = 1e3 * trial["setup_seconds"].get<double>();
    row.details["baseline_steps"] = trial["steps"];
    row.details["baseline_residual"] = trial["residual"];
  }
  return row;
}

const Suite suite("host-peers",
                  "LinearSolver on the host, beside the better of hypre and ML on as many cores",
                  [](const Run &given) {
                    const fs::path program =
                        fs::read_symlink("/proc/self/exe").replace_filename("fela-benchmark-peers");
                    require(fs::exists(program), "there is no ", program,
                            ": run ./quickstart test --all, or configure with -DFELA_BENCHMARK_PEERS=ON");
                    require(Communicator::world().size() == 1, "host-peers starts mpirun itself");
                    Run run = given;
                    run.executor = Executor::host();
                    for (const std::string &name : run.problems(host_problems))
                      run.report(compare(run, name, program));
                  });
} // namespace
} // namespace fela::benchmark
