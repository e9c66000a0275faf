#include "matrix_free/comparison.h"
#include "support/checks.h"

namespace fela::test
{
namespace
{
/// Bilinear cells of a strip of three, whose vertices and unknowns are numbered row by row.
struct Strip
{
  MatrixFree<2> of(const std::vector<Index> &chosen_cells) const
  {
    std::vector<Index> corners;
    for (const Index cell : chosen_cells)
      corners.insert(corners.end(), {cell, cell + 1, cell + 4, cell + 5});
    AffineConstraints none(8);
    none.close();
    return {MatrixFreeCells{.dof_indices = corners, .vertices = vertices, .cell_vertices = corners}, none,
            gauss(2)};
  }

  /// A square of area 1, a trapezium of area 2 and a parallelogram of area 3.
  std::vector<double> vertices{0, 0, 1, 0, 2.5, 0, 5.5, 0, 0, 1, 1, 1, 3.5, 1, 6.5, 1};
};

double area_of(const MatrixFree<2> &cells)
{
  Vector ones(8), integrals(8);
  cells.cell_loop(physics::mass<2>(), ones = 1, integrals);
  return integrals * ones;
}

TEST(ChosenCells, AreTheOnlyOnesIntegrated)
{
  const Strip strip;
  EXPECT_NEAR(area_of(strip.of({2})), 3, 1e-14);
  EXPECT_NEAR(area_of(strip.of({1, 0})), 3, 1e-14);
  EXPECT_NEAR(area_of(strip.of({0, 1, 2})), 6, 1e-14);
  EXPECT_EQ(area_of(strip.of({})), 0);
}

TEST(ChosenCells, KeepTheirOrderInPointsAndCoefficients)
{
  const MatrixFree<2> cells = Strip().of({2, 0, 1});
  const std::vector<double> points = cells.quadrature_points().to_host();
  const double near = 0.5 - std::sqrt(1.0 / 12), far = 1 - near;
  EXPECT_THAT(std::vector(points.begin() + 8, points.begin() + 16),
              testing::Pointwise(testing::DoubleNear(1e-15), {near, near, far, near, near, far, far, far}));

  Vector ones(8), integrals(8);
  cells.cell_loop(physics::mass<2>(Vector(std::vector<double>{100, 10, 1})), ones = 1, integrals);
  EXPECT_NEAR(integrals * ones, 312, 1e-12);
}

TEST(ChosenCells, MayBeOfSizeTenToTheMinusTwenty)
{
  Strip tiny;
  std::vector<double> heights;
  for (std::size_t i = 0; i < tiny.vertices.size(); ++i)
  {
    if (i % 2 == 1)
      heights.push_back(tiny.vertices[i]);
    tiny.vertices[i] *= 1e-20;
  }
  const MatrixFree<2> cells = tiny.of({0, 1, 2});
  EXPECT_NEAR(area_of(cells), 6e-40, 1e-53);

  // In two dimensions the energy does not depend on the scale.
  const Vector u(heights);
  Vector image(8);
  MatrixFreeOperator(cells, physics::laplace<2>()).vmult(image, u);
  EXPECT_NEAR(image * u, 6, 1e-13);
}
} // namespace
} // namespace fela::test
