#pragma once

#include <fela/matrix_free/kernel/point.h>
#include <fela/matrix_free/kernel/tangents.h>

namespace fela::matrix_free
{
/// Fills Samples, a point at a time, by showing the physics each part of a function alone. Diagonals and
/// coarse matrices are made from these, by code that no longer depends on the physics.
template <typename Body, typename Number>
class SampleKernel
{
  using Physics = PointPhysics<Body, Number>;
  static constexpr int dim = Physics::dim;

public:
  SampleKernel(const Body &body, const CellData<Number> &data, const Samples<Number> &request)
      : physics(body, data.coefficients), geometry(data.geometry), samples(request),
        n_1d(data.shapes.n_points())
  {
    std::ranges::copy(data.shapes.points, points);
  }

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    const int n_lines = power(n_1d, dim - 1), n_points = n_lines * n_1d;
    const int item = static_cast<int>(position) / n_points, q = static_cast<int>(position) - item * n_points;
    const int line = q / n_1d, place = stored_place(q, n_1d, n_lines);
    const CellLanes<Number> cell{samples.first_cell + item, samples.first_cell + item};

    const Number *corners = geometry.numbers + std::ptrdiff_t{cell.first} * straight_cell_size<Number>(dim);
    const Tensor<2, dim, Number> tangents =
        geometry.is_curved
            ? CurvedTangents<dim, declares_isotropy<Body>, Number, Number>{geometry.numbers, cell,
                                                                           n_points}(place, 0)
            : StraightTangents<dim, Number>([&](int k) { return corners[k]; }, points[line % n_1d],
                                            points[line / n_1d])(place, points[q % n_1d]);

    Number *next =
        samples.entries + std::ptrdiff_t{item} * Physics::n_parts * Physics::n_parts * n_points + q;
    FELA_UNROLL
    for (int trial = Physics::first_part; trial < Physics::first_part + Physics::n_parts; ++trial)
    {
      typename Physics::template Parts<Number> parts = {};
      for (int c = 0; c < Physics::n_components; ++c)
        parts[c][trial] = c == samples.trial_component ? 1 : 0;
      physics(parts, tangents, cell, place);
      for (int test = Physics::first_part; test < Physics::first_part + Physics::n_parts;
           ++test, next += n_points)
        for (int c = 0; c < Physics::n_components; ++c)
          if (c == samples.test_component)
            *next = parts[c][test];
    }
  }

private:
  Physics physics;
  GeometryView<Number> geometry;
  Samples<Number> samples;
  int n_1d;
  Number points[Quadrature::max_points_1d] = {};
};
} // namespace fela::matrix_free
