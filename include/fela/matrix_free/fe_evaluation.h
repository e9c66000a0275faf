#pragma once

#include <fela/fe/tensor.h>

#include <array>

namespace fela
{
/// The parts of a function that a physics reads and submits. It pays only for those that it names.
struct EvaluationFlags
{
  enum Flag
  {
    values = 1,
    gradients = 2
  };
};

namespace CUDAWrappers
{
/// A function at one quadrature point, as a physics sees it. The physics submits the f and g of the integral
/// ∫ f v + g · ∇v; the geometry and the weight are applied for it. What it does not submit is zero.
template <int dim, int n_components, int n_coefficients, typename Number>
struct FEEvaluation
{
  using number_type = Number;
  using value_type = PerComponent<n_components, Number>;

  /// Row c of a vector-valued function's gradient is the gradient of component c.
  using gradient_type = PerComponent<n_components, Tensor<1, dim, Number>>;

  FELA_HOST_DEVICE const value_type &get_value() const { return value; } ///< Needs EvaluationFlags::values.
  /// These need EvaluationFlags::gradients.
  /// @{
  FELA_HOST_DEVICE const gradient_type &get_gradient() const { return gradient; }
  FELA_HOST_DEVICE Number get_divergence() const { return trace(gradient); }
  FELA_HOST_DEVICE gradient_type get_symmetric_gradient() const
  {
    return Number(0.5) * (gradient + transpose(gradient));
  }
  /// @}

  /// Coefficient k of the Physics, at this point.
  FELA_HOST_DEVICE Number get_coefficient(int k = 0) const { return coefficients[k]; }

  /// Sets f, which multiplies the test function.
  FELA_HOST_DEVICE void submit_value(const value_type &f) { submitted_value = f; }
  /// Sets g, which multiplies its gradient.
  FELA_HOST_DEVICE void submit_gradient(const gradient_type &g) { submitted_gradient = g; }

  value_type value = {};
  gradient_type gradient = {};
  std::array<Number, n_coefficients> coefficients = {};
  value_type submitted_value = {};
  gradient_type submitted_gradient = {};
};
} // namespace CUDAWrappers
} // namespace fela
