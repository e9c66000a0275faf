// Every writer is stopped in the middle of a file, by a limit on the size of files.

#include "io/helpers.h"
#include "support/matrices.h"
#include "support/unnamed_files.h"

#include <fela/fe/grid_generator.h>
#include <fela/io/data_out.h>
#include <fela/io/picture.h>

#include <sys/resource.h>

#include <csignal>
#include <map>

namespace fela::test
{
namespace
{
using Path = std::filesystem::path;
using Files = std::map<Path, std::string>;

/// Calls `when_full` inside each write that passes the limit, which then fails.
std::string refusal_on_a_full_disk(const std::function<void()> &write, const std::function<void()> &when_full)
{
  static const std::function<void()> *action = nullptr;
  action = &when_full;
  rlimit usual = {};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {50, usual.rlim_max};
  // NOLINTNEXTLINE(bugprone-signal-handler): it only ever interrupts this thread's call of write().
  const auto handler = std::signal(SIGXFSZ, [](int) { (*action)(); });
  setrlimit(RLIMIT_FSIZE, &tight);
  std::string message = refusal(write);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  return message;
}

void expect_old_files_kept(const char *name, const std::function<void(const Path &)> &write)
{
  SCOPED_TRACE(name);
  const ScratchFolder folder;
  const auto files = [&] {
    Files found;
    for (const auto &entry : std::filesystem::directory_iterator(folder / "."))
      found[entry.path().filename()] = folder.read(entry.path());
    return found;
  };
  write(folder / name);
  for (const auto &[file, contents] : files())
    folder.write(file, "old");
  const Files old = files();

  Files left_by_an_interrupt;
  EXPECT_THAT(refusal_on_a_full_disk([&] { write(folder / name); }, [&] { left_by_an_interrupt = files(); }),
              testing::HasSubstr("cannot write the file: File too large"));
  EXPECT_EQ(files(), old);
  EXPECT_THAT(left_by_an_interrupt, testing::IsSupersetOf(old));
  EXPECT_TRUE(left_by_an_interrupt.size() == old.size() || !has_unnamed_files(folder / "."));
}

TEST(UnfinishedWrites, OfMatrixMarketFilesLeaveTheOldOnes)
{
  for (const char *name : {"a.mtx", "a.mtx.gz"})
  {
    expect_old_files_kept(name,
                          [](const Path &path) { MatrixMarket::write(path, five_point(5).on_device()); });
    expect_old_files_kept(
        name, [](const Path &path) { MatrixMarket::write(path, to_device(random_values(50'000))); });
  }
}

TEST(UnfinishedWrites, OfVtkFilesLeaveTheOldOnes)
{
  const DataOut out(GridGenerator::subdivided_hyper_cube(CellKind::triangle, 2));
  expect_old_files_kept("a.vtu", [&](const Path &path) { out.write_vtu(path); });
  expect_old_files_kept("a.pvtu", [&](const Path &path) { out.write_pvtu(path); });
  expect_old_files_kept("a.pvd", [&](const Path &path) { TimeSeries(path).write(0, out); });
}

TEST(UnfinishedWrites, OfPicturesLeaveTheOldOnes)
{
  const auto A = five_point(5).on_device();
  expect_old_files_kept("a.png",
                        [&](const Path &path) { write_sparsity_picture(path, *A.csr().pattern, 50); });
  expect_old_files_kept("a.png", [&](const Path &path) {
    write_picture(path, A.executor(), View<const double, 2>(A.csr().values.data(), {5, 5}));
  });
}
} // namespace
} // namespace fela::test
