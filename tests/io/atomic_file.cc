#include "io/atomic_file.h"

#include "io/helpers.h"

#include <sys/stat.h>

#include <thread>

namespace fela::test
{
namespace
{
namespace fs = std::filesystem;
using testing::HasSubstr;

void write_file(const fs::path &path, std::string_view text)
{
  internal::AtomicFile file(path);
  file.write(text);
  file.commit();
}

class AtomicFile : public testing::Test
{
protected:
  ScratchFolder folder;
  const fs::path old = folder.write("old", "old text");
};

TEST_F(AtomicFile, ReplacesOnlyOnCommit)
{
  internal::AtomicFile file(old);
  file.write(std::string(1 << 20, 'x'));
  EXPECT_EQ(folder.read(old), "old text");
  file.commit();
  EXPECT_EQ(fs::file_size(old), 1U << 20);
  EXPECT_EQ(folder.n_files(), 1U);
}

TEST_F(AtomicFile, GivesTheUsualPermissionsOrKeepsTheOldOnes)
{
  write_file(folder / "new", "");
  EXPECT_EQ(fs::status(folder / "new").permissions(), fs::status(old).permissions());

  const fs::perms unusual = fs::perms::owner_all | fs::perms::group_write;
  fs::permissions(old, unusual);
  write_file(old, "new text");
  EXPECT_EQ(fs::status(old).permissions(), unusual);
}

TEST_F(AtomicFile, WritesThroughSymbolicLinks)
{
  for (const std::string target : {"old", "missing"})
  {
    fs::create_symlink(target, folder / "link");
    write_file(folder / "link", "new text");
    EXPECT_TRUE(fs::is_symlink(folder / "link"));
    EXPECT_EQ(folder.read(target), "new text");
    fs::remove(folder / "link");
  }
}

TEST_F(AtomicFile, WritesIntoAPipe)
{
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { write_file(folder / "pipe", "text"); });
  EXPECT_EQ(folder.read("pipe"), "text");
  EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
}

TEST_F(AtomicFile, KeepsItsPlaceInRedirectedStandardOutput)
{
  testing::internal::CaptureStdout();
  std::fputs("before ", stdout);
  write_file("/dev/stdout", "text");
  std::fputs(" after", stdout);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "before text after");
}

TEST_F(AtomicFile, SaysWhyAPathCannotBeWritten)
{
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THAT(refusal([&] { write_file(folder / "loop", ""); }), HasSubstr("symbolic links"));
  EXPECT_THAT(refusal([&] { write_file(folder / "none/a", ""); }), HasSubstr("No such file or directory"));
  EXPECT_THAT(refusal([&] { write_file(folder / ".", ""); }), HasSubstr("Is a directory"));
}
} // namespace
} // namespace fela::test
