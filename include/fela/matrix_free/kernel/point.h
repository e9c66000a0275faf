#pragma once

#include <fela/matrix_free/cell_loop.h>
#include <fela/matrix_free/fe_evaluation.h>
#include <fela/matrix_free/kernel/lanes.h>

#include <algorithm>

namespace fela::matrix_free
{
template <typename Body>
inline constexpr bool declares_isotropy = requires { requires Body::is_isotropic; };

/// A user's physics with its coefficients, as it acts in reference coordinates.
template <typename Body, typename Number>
class PointPhysics
{
public:
  static constexpr int dim = Body::dimension;
  static constexpr int n_components = Body::n_components;
  static constexpr bool has_values = (Body::flags & EvaluationFlags::values) != 0;
  static constexpr bool has_gradients = (Body::flags & EvaluationFlags::gradients) != 0;

  static constexpr int first_part = has_values ? 0 : 1, n_parts = has_values + dim * has_gradients;

  /// Of each component, the value and then the derivatives.
  template <typename V>
  using Parts = SmallMatrix<n_components, dim + 1, V>;

  PointPhysics(const Body &user_body, std::span<const CoefficientView<Number>> views) : body(user_body)
  {
    std::ranges::copy(views, coefficients.begin());
  }

  /// Replaces a function's parts by the factors of the test function's, all but for the quadrature's weight.
  template <typename V>
  FELA_HOST_DEVICE void operator()(Parts<V> &parts, const Tensor<2, dim, V> &tangents,
                                   const CellLanes<V> &cells, int place) const
  {
    const Tensor<2, dim, V> normals = cofactor(tangents);
    const V determinant = tangents[0] * normals[0];
    if constexpr (has_gradients)
      to_real_space(parts, normals, reciprocal(determinant));

    std::array<V, Body::n_coefficients> here;
    if constexpr (Body::n_coefficients > 0)
    {
      FELA_UNROLL
      for (int k = 0; k < Body::n_coefficients; ++k)
        here[k] = coefficients[k].values == nullptr
                      ? V(coefficients[k].constant)
                      : cells.gather([&](Index cell) { return coefficients[k](cell, place); });
    }

    Parts<Number> results[n_lanes<V>];
    FELA_UNROLL
    for (int lane = 0; lane < n_lanes<V>; ++lane)
      results[lane] = call_body(parts, here, lane);

    FELA_UNROLL
    for (int c = 0; c < n_components; ++c)
    {
      const auto result = [&](int part) {
        return from_lanes<V>([&](int lane) { return results[lane][c][part]; });
      };
      parts[c][0] = determinant * result(0);
      Tensor<1, dim, V> flux;
      FELA_UNROLL
      for (int d = 0; d < dim; ++d)
        flux[d] = result(1 + d);
      FELA_UNROLL
      for (int a = 0; a < dim; ++a)
        parts[c][1 + a] = normals[a] * flux;
    }
  }

  std::array<CoefficientView<Number>, Body::n_coefficients> coefficients = {};

private:
  template <typename V>
  FELA_HOST_DEVICE static void to_real_space(Parts<V> &parts, const Tensor<2, dim, V> &normals,
                                             const V &scale)
  {
    FELA_UNROLL
    for (int c = 0; c < n_components; ++c)
    {
      Tensor<1, dim, V> gradient = parts[c][1] * normals[0];
      FELA_UNROLL
      for (int a = 1; a < dim; ++a)
        gradient += parts[c][1 + a] * normals[a];
      FELA_UNROLL
      for (int d = 0; d < dim; ++d)
        parts[c][1 + d] = scale * gradient[d];
    }
  }

  /// The body sees plain numbers, so it may branch. The host's compiler joins the lanes again where it can.
  template <typename V>
  FELA_HOST_DEVICE Parts<Number> call_body(const Parts<V> &parts,
                                           const std::array<V, Body::n_coefficients> &here, int lane) const
  {
    CUDAWrappers::FEEvaluation<dim, n_components, Body::n_coefficients, Number> phi;
    if constexpr (Body::n_coefficients > 0)
    {
      FELA_UNROLL
      for (int k = 0; k < Body::n_coefficients; ++k)
        phi.coefficients[k] = get_lane(here[k], lane);
    }
    for_each_part(phi.value, phi.gradient,
                  [&](Number &entry, int c, int part) { entry = get_lane(parts[c][part], lane); });
    body(phi);
    Parts<Number> result = {};
    for_each_part(phi.submitted_value, phi.submitted_gradient,
                  [&](Number entry, int c, int part) { result[c][part] = entry; });
    return result;
  }

  template <typename Value, typename Gradient, typename Visit>
  FELA_HOST_DEVICE static void for_each_part(Value &value, Gradient &gradient, const Visit &visit)
  {
    FELA_UNROLL
    for (int c = 0; c < n_components; ++c)
    {
      if constexpr (has_values)
        visit(component<n_components>(value, c), c, 0);
      if constexpr (has_gradients)
      {
        FELA_UNROLL
        for (int d = 0; d < dim; ++d)
          visit(component<n_components>(gradient, c)[d], c, 1 + d);
      }
    }
  }

  Body body;
};
} // namespace fela::matrix_free
