#pragma once

#include <fela/matrix_free/fe_evaluation.h>

/// @file
/// The physics that physics.h offers, for make_physics() to compile in other degrees.

namespace fela::physics
{
/// ∫ a ∇u · ∇v
template <int dim, int components = 1>
struct Laplace
{
  static constexpr int dimension = dim, n_components = components, n_coefficients = 1;
  static constexpr int flags = EvaluationFlags::gradients;
  static constexpr bool is_isotropic = true, is_symmetric = true;

  FELA_HOST_DEVICE void operator()(auto &phi) const
  {
    phi.submit_gradient(phi.get_coefficient() * phi.get_gradient());
  }
};

/// ∫ a ∇u · ∇v + c u v
template <int dim, int components = 1>
struct Helmholtz
{
  static constexpr int dimension = dim, n_components = components, n_coefficients = 2;
  static constexpr int flags = EvaluationFlags::values | EvaluationFlags::gradients;
  static constexpr bool is_isotropic = true, is_symmetric = true;

  FELA_HOST_DEVICE void operator()(auto &phi) const
  {
    phi.submit_gradient(phi.get_coefficient(0) * phi.get_gradient());
    phi.submit_value(phi.get_coefficient(1) * phi.get_value());
  }
};

/// ∫ ρ u v
template <int dim, int components = 1>
struct Mass
{
  static constexpr int dimension = dim, n_components = components, n_coefficients = 1;
  static constexpr int flags = EvaluationFlags::values;
  static constexpr bool is_isotropic = true, is_symmetric = true;

  FELA_HOST_DEVICE void operator()(auto &phi) const
  {
    phi.submit_value(phi.get_coefficient() * phi.get_value());
  }
};

/// ∫ λ (∇·u)(∇·v) + 2μ ε(u) : ε(v)
template <int dim>
struct Elasticity
{
  static constexpr int dimension = dim, n_components = dim, n_coefficients = 2;
  static constexpr int flags = EvaluationFlags::gradients;
  static constexpr bool is_symmetric = true;

  FELA_HOST_DEVICE void operator()(auto &phi) const
  {
    const auto lambda = phi.get_coefficient(0), mu = phi.get_coefficient(1);
    auto stress = 2 * mu * phi.get_symmetric_gradient();
    for (int d = 0; d < dim; ++d)
      stress[d][d] += lambda * phi.get_divergence();
    phi.submit_gradient(stress);
  }
};
} // namespace fela::physics
