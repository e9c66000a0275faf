#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace fela::benchmark
{
/// The settings with which hypre and ML solved a kind of problem soonest; doc/benchmark-problems.md says what
/// was tried.
inline nlohmann::json tuned_settings(const std::string &problem)
{
  // PMIS with one aggressive level, extended+i interpolation, and Gauss-Seidel forward and then backward.
  nlohmann::json hypre{{"CoarsenType", 8},   {"AggNumLevels", 1},  {"StrongThreshold", 0.5},
                       {"InterpType", 6},    {"PMaxElmts", 4},     {"AggPMaxElmts", 4},
                       {"KeepTranspose", 1}, {"RelaxTypeDown", 3}, {"RelaxTypeUp", 4}};
  nlohmann::json ml{{"aggregation: type", "Uncoupled"},
                    {"eigen-analysis: iterations", 4},
                    {"smoother: type", "Gauss-Seidel"},
                    {"smoother: Gauss-Seidel efficient symmetric", true},
                    {"smoother: sweeps", 1},
                    {"smoother: damping factor", 1.0}};
  std::string hypre_krylov = "cg", ml_krylov = "cg";

  const auto is = [&](const char *kind) { return problem.find(kind) != std::string::npos; };
  const auto jacobi = [](double weight) {
    return nlohmann::json{{"RelaxTypeDown", 7}, {"RelaxTypeUp", 7}, {"RelaxWt", weight}};
  };
  if (is("poisson-q1"))
    ml["smoother: type"] = "Jacobi";
  if (is("-p1-"))
    hypre["StrongThreshold"] = 0.25;
  if (is("-q2-"))
  {
    hypre.update(jacobi(0.85));
    hypre["NumPaths"] = 2;
  }
  if (is("-p1-") || is("-q2-") || is("jump"))
    ml["aggregation: threshold"] = 0.02;
  if (is("elasticity"))
    hypre.update(jacobi(0.6));
  if (is("convection"))
  {
    // Gauss-Seidel diverges. ILU(0) follows the flow so well that ML is fastest without a coarse level.
    hypre.update({{"SmoothType", 5}, {"SmoothNumLevels", 1}, {"RelaxTypeDown", 18}, {"RelaxTypeUp", 18}});
    hypre_krylov = "gmres";
    ml = {{"max levels", 1}, {"coarse: type", "ILU"}, {"coarse: sweeps", 1}};
    ml_krylov = "bicgstab";
  }
  return {{{"peer", "hypre"}, {"krylov", hypre_krylov}, {"options", hypre}},
          {{"peer", "ml"}, {"krylov", ml_krylov}, {"options", ml}}};
}
} // namespace fela::benchmark
