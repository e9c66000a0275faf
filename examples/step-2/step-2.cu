// A torch circles on an insulated plate: the heat equation on a pitched grid. See README.md.

#include <fela/base/parallel.h>
#include <fela/fela.h>

#include <cmath>
#include <cstdio>
#include <numbers>

namespace
{
using fela::Reduction;
using Grid = fela::DeviceMemory2D<double>;

constexpr int rows = 120;
constexpr int columns = 180;
constexpr int n_steps = 1200;
constexpr int steps_per_picture = 200;
constexpr double diffusion = 0.2; // the time step over the squared cell width; stable up to 1/4
constexpr int torch_radius = 2;

struct Cell
{
  int row;
  int column;
};

/// One explicit Euler step with the five-point stencil. The torch adds one unit to each cell of a square.
struct HeatStep
{
  fela::View<double, 2> next;
  fela::View<const double, 2> u;
  Cell torch;

  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    const int i = static_cast<int>(cell / columns), j = static_cast<int>(cell % columns);
    // A cell at the edge is its own neighbour, so no heat leaves the plate.
    const double neighbours = u(i > 0 ? i - 1 : i, j) + u(i < rows - 1 ? i + 1 : i, j) +
                              u(i, j > 0 ? j - 1 : j) + u(i, j < columns - 1 ? j + 1 : j);
    const bool is_heated =
        std::abs(i - torch.row) <= torch_radius && std::abs(j - torch.column) <= torch_radius;
    next(i, j) = u(i, j) + diffusion * (neighbours - 4 * u(i, j)) + (is_heated ? 1 : 0);
  }
};

Cell torch_at(int step)
{
  const double angle = 2 * std::numbers::pi * step / n_steps;
  return {static_cast<int>(std::lround(rows * (0.5 - 0.3 * std::sin(angle)))),
          static_cast<int>(std::lround(columns * (0.5 + 0.3 * std::cos(angle))))};
}

struct HotSpot
{
  Cell cell;
  double temperature;
};

/// Finds the hottest cell of each row, and then the hottest row.
HotSpot hottest_point(const Grid &u)
{
  fela::MirroredArray<double> temperatures(rows);
  fela::MirroredArray<std::int64_t> places(rows);
  fela::ireduce<Reduction::max>(u.executor(), temperatures.write_on_device(), places.write_on_device(),
                                u.view(), 1);
  const auto [temperature, row] =
      fela::ireduce_all<Reduction::max>(u.executor(), temperatures.read_on_device());
  return {{static_cast<int>(row[0]), static_cast<int>(places.read_on_host()(row[0]))}, temperature};
}

/// Prints a line and writes a picture. Returns whether the plate holds all the heat that the torch gave it,
/// and is hottest at the torch.
bool report(const Grid &u, int step)
{
  const Cell torch = torch_at(step);
  const auto [hottest, temperature] = hottest_point(u);
  const double heat = fela::reduce_all<Reduction::sum>(u.executor(), u.view());
  const std::string file = fela::concatenate("heat-", step / steps_per_picture, ".png");
  fela::write_picture(file, u.executor(), u.view(), {.range = {{0, 15}}});
  std::printf("%6d  (%3d, %3d)  (%3d, %3d)  %11.4f  %9.2f  %s\n", step, torch.row, torch.column, hottest.row,
              hottest.column, temperature, heat, file.c_str());

  const double supplied = step * std::pow(2 * torch_radius + 1, 2);
  return std::abs(heat - supplied) < 1e-10 * supplied &&
         std::hypot(hottest.row - torch.row, hottest.column - torch.column) <= 2 * torch_radius;
}
} // namespace

int main()
try
{
  Grid u(rows, columns), next(rows, columns);
  u.copy_from_host(std::vector(rows * columns, 0.0));
  std::printf("Running on %s; rows of %zu bytes lie %zu bytes apart\n", u.executor().name().c_str(),
              u.width(), u.pitch());
  std::printf("%6s  %10s  %10s  %11s  %9s  %s\n", "step", "torch", "hottest", "temperature", "heat",
              "picture");

  bool is_plausible = true;
  for (int step = 1; step <= n_steps; ++step)
  {
    fela::parallel_for(u.executor(), rows * columns, HeatStep{next.view(), u.view(), torch_at(step)});
    std::swap(u, next);
    if (step % steps_per_picture == 0)
      is_plausible &= report(u, step);
  }
  return is_plausible ? 0 : 1;
}
catch (const std::exception &error)
{
  std::fprintf(stderr, "step-2: %s\n", error.what());
  return 2;
}
