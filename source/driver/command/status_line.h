#pragma once

#include <fela/io/matrix_market.h>

#include <mutex>
#include <string>
#include <thread>

namespace fela::command
{
/// Shows on standard error, if that is a terminal, what long work is under way. A thread of its own draws the
/// line, so that a solver never waits for it. The line is erased when this object goes.
class StatusLine
{
public:
  StatusLine();

  void show(const std::string &new_activity);

  /// For the reader of this file.
  MatrixMarket::Progress reading(const std::filesystem::path &path);

private:
  void draw_until(const std::stop_token &stop);

  std::mutex mutex;
  std::string activity = "starting";
  std::jthread painter;
};
} // namespace fela::command
