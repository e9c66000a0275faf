#include "driver/command/status_line.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>

namespace fela::command
{
StatusLine::StatusLine()
{
  if (isatty(STDERR_FILENO) != 0)
    painter = std::jthread([this](const std::stop_token &stop) { draw_until(stop); });
}

void StatusLine::show(const std::string &new_activity)
{
  const std::scoped_lock lock(mutex);
  activity = new_activity;
}

MatrixMarket::Progress StatusLine::reading(const std::filesystem::path &path)
{
  const std::string text = "reading " + path.filename().string().substr(0, 40);
  show(text);
  return
      [this, text](double fraction) { show(concatenate(text, ", ", static_cast<int>(100 * fraction), '%')); };
}

void StatusLine::draw_until(const std::stop_token &stop)
{
  using namespace std::chrono;
  const auto start = steady_clock::now();
  std::condition_variable_any alarm;
  bool has_drawn = false;
  while (true)
  {
    std::unique_lock lock(mutex);
    if (alarm.wait_for(lock, stop, milliseconds(250), [&] { return stop.stop_requested(); }))
      break;
    const std::string text = activity;
    lock.unlock();
    std::fprintf(stderr, "\r%.1f s  %s\033[K", duration<double>(steady_clock::now() - start).count(),
                 text.c_str());
    has_drawn = true;
  }
  if (has_drawn)
    std::fputs("\r\033[K", stderr);
}
} // namespace fela::command
