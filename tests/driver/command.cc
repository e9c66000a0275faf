#include "support/checks.h"
#include "support/data.h"
#include "support/matrices.h"
#include "support/scratch_folder.h"
#include "support/unnamed_files.h"

#include <fela/io/matrix_market.h>

#include <nlohmann/json.hpp>
#include <sys/wait.h>

namespace fela::test
{
namespace
{
using nlohmann::json;
using testing::HasSubstr;

/// Runs the built program in a folder of its own.
struct Command : testing::Test
{
  void SetUp() override
  {
    if (!std::filesystem::exists(program_path("fela")))
      GTEST_SKIP() << "the command was not built";
    write("T3.mtx", tridiagonal(3));
  }

  void write(const char *name, const HostMatrix &A) const
  {
    MatrixMarket::write(folder / name, A.n_rows(), A.n_columns, A.row_starts, A.columns, A.values);
  }

  void write(const char *name, const Values &values, std::size_t n_columns = 1) const
  {
    MatrixMarket::write(folder / name, values.size() / n_columns, n_columns, values);
  }

  Values solution() const
  {
    const auto values = MatrixMarket::read_dense(folder / "x.mtx").values;
    return {values.begin(), values.end()};
  }

  /// Returns the exit status.
  int run(const std::string &arguments, const std::string &environment = "")
  {
    const int status = std::system(concatenate("cd ", folder / ".", " && ", environment, ' ',
                                               program_path("fela"), " >out 2>err ", arguments)
                                       .c_str());
    out = folder.read("out");
    err = folder.read("err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void expect_refusal(const std::string &arguments, const char *message, const std::string &environment = "")
  {
    EXPECT_EQ(run(arguments, environment), 2) << arguments;
    EXPECT_THAT(err, HasSubstr(message));
    EXPECT_EQ(out, "");
  }

  ScratchFolder folder;
  std::string out, err;
};

TEST_F(Command, SolvesForOnesAndNamesTheDevice)
{
  EXPECT_EQ(run("solve T3.mtx --output x.mtx"), 0);
  EXPECT_LE(distance(solution(), {1.5, 2, 1.5}), 1e-12);
  EXPECT_THAT(out, testing::AllOf(HasSubstr(default_executor().name()), HasSubstr("cg with jacobi"),
                                  HasSubstr("solved in 2 steps")));
  EXPECT_EQ(err, "") << "no progress without a terminal, and no message at exit";
}

TEST_F(Command, PrintsOneJsonObject)
{
  EXPECT_EQ(run("solve T3.mtx --json --repeat 2 --solver gmres --preconditioner none --device host"), 0);
  const json report = json::parse(out);
  const json expected{{"rows", 3},         {"entries", 7}, {"solver", "gmres"}, {"preconditioner", "none"},
                      {"converged", true}, {"steps", 2}};
  for (const auto &[key, value] : expected.items())
    EXPECT_EQ(report.at(key), value) << key;
  EXPECT_THAT(report.at("device").get<std::string>(), testing::StartsWith("host"));
  EXPECT_LE(report.at("relative_residual").get<double>(), 1e-8);
  for (const char *key : {"read_seconds", "setup_seconds", "solve_seconds", "peak_device_bytes"})
    EXPECT_GT(report.at(key).get<double>(), 0) << key;
}

TEST_F(Command, SolvesEachColumn)
{
  write("b.mtx", {1, 0, 1, 0, 0, 0, 0, 0, 4}, 3);
  EXPECT_EQ(run("solve T3.mtx --rhs b.mtx --output x.mtx"), 0);
  EXPECT_LE(distance(solution(), {1, 1, 1, 0, 0, 0, 1, 2, 3}), 1e-12);
  EXPECT_EQ(run("solve T3.mtx --rhs b.mtx --max-steps 2"), 1);
  EXPECT_THAT(out, HasSubstr("2 of 3 solved; the worst is number 3"));
}

TEST_F(Command, SeesThroughPenaltyRows)
{
  HostMatrix A = tridiagonal(5);
  A(0, 0) = A(4, 4) = 1e30;
  write("A.mtx", A);
  write("b.mtx", {1e30, 0, 0, 0, 2e30});
  EXPECT_EQ(run("solve A.mtx --rhs b.mtx --output x.mtx"), 0);
  EXPECT_LE(distance(solution(), {1, 1.25, 1.5, 1.75, 2}), 1e-7);
}

TEST_F(Command, TakesANullSpace)
{
  write("A.mtx", from_dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}}));
  write("b.mtx", {2, 1, 0});
  write("ones.mtx", {1, 1, 1});
  EXPECT_EQ(run("solve A.mtx --rhs b.mtx"), 1);
  EXPECT_EQ(run("solve A.mtx --rhs b.mtx --null-space ones.mtx --output x.mtx"), 0);
  EXPECT_LE(distance(solution(), {1, 0, -1}), 1e-8);
  EXPECT_THAT(out, HasSubstr("0.77 of b"));
}

TEST_F(Command, TakesTheBlockSizeFromTheCoordinates)
{
  write("A.mtx", tridiagonal(8));
  write("xy.mtx", {0, 1, 0, 1, 0, 0, 1, 1}, 2);
  EXPECT_EQ(run("solve A.mtx --coordinates xy.mtx --json"), 0);
  EXPECT_EQ(json::parse(out).at("block_size"), 2);
  expect_refusal("solve A.mtx --coordinates xy.mtx --block-size 4", "xy.mtx is 4 x 2");
}

TEST_F(Command, ExitsWithOneAndAReasonWhenItFails)
{
  write("A.mtx", tridiagonal(100));
  EXPECT_EQ(run("solve A.mtx --max-steps 3 --json --output x.mtx"), 1);
  const json report = json::parse(out);
  EXPECT_EQ(report.at("converged"), false);
  EXPECT_EQ(report.at("steps"), 3);
  EXPECT_NEAR(report.at("relative_residual").get<double>(),
              tridiagonal(100).relative_residual(solution(), Values(100, 1)), 1e-12);
  EXPECT_THAT(err, HasSubstr("step limit"));

  write("A.mtx", from_dense({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}));
  EXPECT_EQ(run("solve A.mtx --preconditioner jacobi"), 1);
  EXPECT_THAT(err, HasSubstr("row 2"));
  EXPECT_THAT(out, HasSubstr("NOT SOLVED"));
}

TEST_F(Command, ExitsWithTwoOnBadInputOrUsage)
{
  write("wide.mtx", from_dense({{1, 2}}));
  folder.write("short.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n0 1 1\n");
  expect_refusal("", "subcommand");
  expect_refusal("solve T3.mtx --solver magic", "magic");
  expect_refusal("solve T3.mtx --max-steps -1", "--max-steps");
  expect_refusal("solve T3.mtx --tolerance -1", "tolerance");
  expect_refusal("solve absent.mtx --json", "absent.mtx");
  expect_refusal("solve short.mtx", "short.mtx:3");
  expect_refusal("solve wide.mtx", "not square");
  expect_refusal("solve T3.mtx --rhs wide.mtx", "columns of 3 entries");
  expect_refusal("solve T3.mtx --output absent/x.mtx", "no such folder");
  expect_refusal("info T3.mtx >/dev/full", "standard output");
}

TEST_F(Command, RefusesSizesBeforeAllocatingForThem)
{
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  folder.write("tall.mtx", banner + "2000000000 2000 0\n");
  expect_refusal("solve tall.mtx", "not square");
  expect_refusal("solve T3.mtx --rhs tall.mtx", "columns of 3 entries");
  expect_refusal("solve T3.mtx --coordinates tall.mtx", "not a row of 2 or 3");

  if (const std::size_t n = Executor::host().total_memory() / 16; n <= max_rows)
  {
    folder.write("vast.mtx", concatenate(banner, n, ' ', n, " 0\n"));
    EXPECT_EQ(run("solve vast.mtx --device host"), 1);
    EXPECT_THAT(err, HasSubstr("rows do not fit"));
  }
}

TEST_F(Command, KeepsTheOldOutputWhenTheDiskIsFull)
{
  write("A.mtx", five_point(20));
  folder.write("x.mtx", "old");
  expect_refusal("solve A.mtx --output x.mtx --device host", "x.mtx: cannot write", "ulimit -f 1 &&");
  EXPECT_EQ(folder.read("x.mtx"), "old");
  EXPECT_EQ(folder.n_files(), 5U);
}

TEST_F(Command, KeepsTheOldOutputWhenInterrupted)
{
  constexpr std::size_t n = 20'000, n_columns = 10;
  HostMatrix identity{n};
  for (std::size_t row = 0; row < n; ++row)
  {
    identity.add(row, 1);
    identity.end_row();
  }
  write("A.mtx", identity);
  write("b.mtx", random_values(n * n_columns), n_columns);
  const ScratchFolder results;
  const auto output = results.write("x.mtx.gz", "old");

  // A process that replaces itself by the command, and is sent the signal once it has a file open among the
  // results.
  for (const char *signal : {"INT", "TERM"})
  {
    const std::string watcher =
        concatenate("(until ls -l /proc/$$/fd | grep -q ", results / "",
                    "; do kill -0 $$ || exit; done; kill -", signal, " $$) 2>/dev/null & exec");
    run(concatenate("solve A.mtx --rhs b.mtx --output ", output), "true; " + watcher);
    // On a busy machine the signal may come too late.
    EXPECT_TRUE(results.read(output) == "old" || MatrixMarket::read_dense(output).n_columns == n_columns);
    EXPECT_TRUE(results.n_files() == 1 || !has_unnamed_files(results / "."));
  }
}

TEST_F(Command, UsesTheHostWithoutAGpuUnlessOneIsAskedFor)
{
  EXPECT_EQ(run("solve T3.mtx", "CUDA_VISIBLE_DEVICES= FELA_DEVICE=auto"), 0);
  EXPECT_THAT(out, HasSubstr("host"));
  EXPECT_EQ(run("solve T3.mtx --device host", "CUDA_VISIBLE_DEVICES= FELA_DEVICE=cuda"), 0) << err;
  expect_refusal("solve T3.mtx --device cuda", "cannot use a GPU", "CUDA_VISIBLE_DEVICES=");
}

#ifdef FELA_MPIRUN
TEST_F(Command, SolvesUnderMpirunWithOneReport)
{
  const HostMatrix A = poisson_3d(6, 2).renumbered(random_permutation(432, 2));
  const Values b = random_values(2 * 432);
  write("A.mtx", A);
  write("b.mtx", b, 2);
  write("xy.mtx", random_values(432), 2);
  EXPECT_EQ(run("solve A.mtx --rhs b.mtx --coordinates xy.mtx --output x.mtx --json", FELA_MPIRUN " 4"), 0)
      << err;
  const json report = json::parse(out);
  EXPECT_EQ(report.at("ranks"), 4);
  EXPECT_EQ(report.at("rows"), 432);
  EXPECT_EQ(report.at("block_size"), 2);
  const Values x = solution();
  ASSERT_EQ(x.size(), b.size());
  EXPECT_LE(A.relative_residual({x.begin() + 432, x.end()}, {b.begin() + 432, b.end()}), 1e-8);

  EXPECT_EQ(run("solve T3.mtx --output x.mtx", FELA_MPIRUN " 4"), 0) << err;
  EXPECT_LE(distance(solution(), {1.5, 2, 1.5}), 1e-12);
}

TEST_F(Command, ReportsAnErrorOnceUnderMpirun)
{
  const auto expect_once = [&](const std::string &arguments, int status, const char *message) {
    EXPECT_EQ(run(arguments, FELA_MPIRUN " 2"), status);
    EXPECT_THAT(err, HasSubstr(message));
    EXPECT_EQ(err.find(message), err.rfind(message)) << err;
  };
  expect_once("solve absent.mtx", 2, "absent.mtx");
  expect_once("solve T3.mtx --solver magic", 2, "magic");
  HostMatrix A = five_point(10).renumbered(random_permutation(100));
  A(77, 77) = 0;
  write("A.mtx", A);
  expect_once("solve A.mtx --preconditioner jacobi", 1, "row 77");
}

TEST_F(Command, SharesTheCoresAmongTheRanksOfANode)
{
  EXPECT_EQ(run("info --device host", "env -u OMP_NUM_THREADS OMPI_COMM_WORLD_LOCAL_SIZE=4096"), 0);
  EXPECT_THAT(out, HasSubstr("host (1 thread)"));
  EXPECT_EQ(run("info --device host", "OMP_NUM_THREADS=3 OMPI_COMM_WORLD_LOCAL_SIZE=4096"), 0);
  EXPECT_THAT(out, HasSubstr("host (3 threads)"));
}
#endif

TEST_F(Command, DrawsAMatrix)
{
  EXPECT_EQ(run("info T3.mtx --picture a.png"), 0);
  const std::string header("IHDR\0\0\3\xff\0\0\3\xff", 12); // 1023 x 1023 pixels
  EXPECT_EQ(folder.read("a.png").find(header), 12);
  expect_refusal("info --picture a.png", "requires file");
  expect_refusal("info T3.mtx --picture absent/a.png", "cannot write");
}

TEST_F(Command, DescribesAMesh)
{
  folder.write("a.msh",
               "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n1 5 \"wall\"\n$EndPhysicalNames\n"
               "$Nodes\n3\n1 0 0 0\n2 0 3 0\n3 4 0 0\n$EndNodes\n"
               "$Elements\n2\n1 1 1 5 1 2\n2 2 0 1 2 3\n$EndElements\n");
  EXPECT_EQ(run("info a.msh --json"), 0);
  EXPECT_EQ(json::parse(out).at("dimension"), 2);
  EXPECT_EQ(json::parse(out).at("cells"), 1);
  EXPECT_NEAR(json::parse(out).at("volume").get<double>(), 6, 1e-14);
  EXPECT_EQ(run("info a.msh"), 0);
  EXPECT_THAT(out, HasSubstr("0 (2); 5 'wall' (1)"));
  expect_refusal("info a.msh --picture a.png", "is a mesh");
}

TEST_F(Command, DescribesAMatrixTheBuildAndItself)
{
  EXPECT_EQ(run("info T3.mtx --json"), 0);
  const json expected{
      {"rows", 3}, {"columns", 3}, {"entries", 7}, {"symmetric", true}, {"frobenius_norm", 4}};
  for (const auto &[key, value] : expected.items())
    EXPECT_EQ(json::parse(out).at(key), value) << key;

  write("wide.mtx", from_dense({{3, 4}}));
  EXPECT_EQ(run("info wide.mtx"), 0);
  EXPECT_THAT(out, testing::ContainsRegex("symmetric +no\nfrobenius norm +5\n"));
  EXPECT_EQ(run("info --json"), 0);
  EXPECT_EQ(json::parse(out).at("device"), default_executor().name());
  EXPECT_EQ(run("solve --help"), 0);
  EXPECT_THAT(out, HasSubstr("bicgstab"));
}
} // namespace
} // namespace fela::test
