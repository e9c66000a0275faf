#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <string>
#include <vector>

namespace fela::benchmark
{
/// A rank's equal share of a system: consecutive nodes, which on the Morton curve make a compact part.
struct OwnedSystem
{
  explicit OwnedSystem(const std::string &path);

  int n_owned() const { return static_cast<int>(b.size()); }

  /// The owned entries of the three translations and then of the three rotations, one mode after another.
  std::vector<double> rigid_body_modes() const;

  /// ‖b - A x‖ / ‖b‖ from the owned part of x, by a plain loop that owes nothing to any solver.
  double relative_residual(const std::vector<double> &x) const;

  int n_rows = 0;
  int block_size = 1;
  int first_row = 0;
  std::vector<int> row_starts, columns;
  std::vector<double> values, b, coordinates;
};

inline constexpr double peer_tolerance = 1e-8;
inline constexpr int most_peer_steps = 100;

/// A library with the system already in its own containers, which is not timed.
struct Peer
{
  /// Sets up and solves from zero, and returns the steps. It calls its argument in between, and at the end
  /// before it frees anything.
  std::function<int(const std::function<void()> &stop_clock)> run;
  std::function<std::vector<double>()> solution;
};

/// `settings` has a "krylov" method, and "options" by the names of the library's manual.
/// @{
Peer make_hypre(const OwnedSystem &system, const nlohmann::json &settings);
Peer make_ml(const OwnedSystem &system, const nlohmann::json &settings);
/// @}
} // namespace fela::benchmark
