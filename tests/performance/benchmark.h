#pragma once

#include <fela/base/executor.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace fela::benchmark
{
/// One measurement beside its baseline.
struct Row
{
  std::string name;
  double seconds;
  std::string baseline;
  double baseline_seconds;
  std::map<std::string, double> details = {}; ///< Such as steps, or GB/s.
};

/// What the command line asked for, and where a suite's results go.
struct Run
{
  Executor executor;
  unsigned seed;
  std::vector<std::string> chosen_problems;
  std::function<void(const Row &)> report;

  /// The problems named on the command line, or else the usual ones.
  std::vector<std::string> problems(const std::vector<std::string> &usual) const
  {
    return chosen_problems.empty() ? usual : chosen_problems;
  }
};

/// A static object of this type adds a suite to the program.
struct Suite
{
  Suite(std::string name, std::string description, std::function<void(const Run &)> run);
};

/// The wall time of one call of `work`, with the executor idle before and after.
double time_once(const Executor &executor, const std::function<void()> &work);

/// The best of three calls, after one to warm up.
double time_best(const Executor &executor, const std::function<void()> &work);

/// The time of one call among many in a row: the median of five rounds of about 5 ms, after a warm-up.
double time_repeated(const Executor &executor, const std::function<void()> &work);

/// Bytes read plus bytes written each second by a large copy. Measured once.
double copy_bandwidth(const Executor &executor);
} // namespace fela::benchmark
