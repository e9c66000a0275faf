#pragma once

#include <fela/fe/term.h>

/// Ready-made weak forms. The library holds their kernels, so plain g++ can use them, for scalar functions
/// and for those with `dim` components.
namespace fela::forms
{
/// A constant, one value for each cell, or a finite-element function. It refers to the vector that it is
/// given.
template <int components = 1>
class Coefficient
{
public:
  Coefficient(const PerComponent<components> &value) : constant(value) {}
  Coefficient(const Field<components> &function) : field(function) {}

  /// From `components` values for each cell in turn.
  static Coefficient per_cell(const Mesh &mesh, const DeviceVector<double> &values)
  {
    values.require_layout(mesh.n_cells() * components, mesh.executor(), "the vector of cell values");
    Field<components> piecewise_constant;
    piecewise_constant.mesh_cells = mesh.view().cell_vertices;
    piecewise_constant.values = values.data();
    return piecewise_constant;
  }

  /// The value at a point.
  template <int dim>
  FELA_HOST_DEVICE PerComponent<components> operator()(const QuadraturePoint<dim> &q) const
  {
    return field.values == nullptr ? constant : q.evaluate(field).value;
  }

private:
  PerComponent<components> constant = {};
  Field<components> field;
};

/// ∫ ρ u · v. On the boundary it is the term of a Robin condition.
template <int dim, int components = 1>
struct Mass
{
  static constexpr bool is_symmetric = true;

  Coefficient<> density = 1.0;

  FELA_HOST_DEVICE auto operator()(const QuadraturePoint<dim> &q) const
  {
    return
        [rho = density(q)](const Value<dim, components> &u) { return Value<dim, components>{rho * u.value}; };
  }
};

/// ∫ a ∇u : ∇v
template <int dim, int components = 1>
struct Diffusion
{
  static constexpr bool is_symmetric = true;

  Coefficient<> diffusivity = 1.0;

  FELA_HOST_DEVICE auto operator()(const QuadraturePoint<dim> &q) const
  {
    return [a = diffusivity(q)](const Gradient<dim, components> &u) {
      return Gradient<dim, components>{a * u.gradient};
    };
  }
};

/// ∫ f · v. On the boundary it is a flux or a traction.
template <int dim, int components = 1>
struct Source
{
  Coefficient<components> density;

  FELA_HOST_DEVICE Value<dim, components> operator()(const QuadraturePoint<dim> &q) const
  {
    return {density(q)};
  }
};

/// ∫ λ (∇·u)(∇·v) + 2μ ε(u) : ε(v), which in two dimensions is plane strain.
template <int dim>
struct Elasticity
{
  static constexpr bool is_symmetric = true;

  Coefficient<> lambda;
  Coefficient<> mu;

  /// From Young's modulus and Poisson's ratio, instead of Lamé's parameters.
  static Elasticity from_young_and_poisson(double E, double nu)
  {
    require(E > 0 && nu > -1 && nu < 0.5, "no material has Young's modulus ", E, " and Poisson's ratio ", nu);
    return {E * nu / ((1 + nu) * (1 - 2 * nu)), E / (2 * (1 + nu))};
  }

  FELA_HOST_DEVICE auto operator()(const QuadraturePoint<dim> &q) const
  {
    return [l = lambda(q), m = mu(q)](const Gradient<dim, dim> &u) {
      Tensor<2, dim> stress = m * (u.gradient + transpose(u.gradient));
      for (int d = 0; d < dim; ++d)
        stress[d][d] += l * trace(u.gradient);
      return Gradient<dim, dim>{stress};
    };
  }
};

/// ∫ factor (∇·u) v, for a vector-valued u and a scalar v.
template <int dim>
struct Divergence
{
  double factor = 1;

  FELA_HOST_DEVICE auto operator()(const QuadraturePoint<dim> &) const
  {
    return [f = factor](const Gradient<dim, dim> &u) { return Value<dim>{f * trace(u.gradient)}; };
  }
};

/// ∫ a ∇u · ∇v + (w · ∇u)(v + τ w · ∇v): convection and diffusion with streamline stabilisation. Its
/// right-hand side is a ConvectionSource.
template <int dim>
struct Convection
{
  static constexpr double automatic = -1;

  Coefficient<dim> wind;
  Coefficient<> diffusivity = 0.0;

  /// Zero turns the stabilisation off. The automatic value passes from h / (2 |w|), where convection
  /// dominates, to h² / (12 a); h is the distance between nodes.
  double tau = automatic;

  /// τ w, given the wind and the diffusivity at the point.
  FELA_HOST_DEVICE Tensor<1, dim> upwind(const QuadraturePoint<dim> &q, const Tensor<1, dim> &w,
                                         double a) const
  {
    if (tau >= 0)
      return tau * w;
    const Tensor<2, dim> inverse_spacing = q.degree() * q.inverse_jacobian;
    const double rate_square =
        norm_square(2 * (inverse_spacing * w)) + norm_square(12 * a * norm_square(inverse_spacing) / dim);
    return (rate_square > 0 ? 1 / std::sqrt(rate_square) : 0) * w;
  }

  FELA_HOST_DEVICE auto operator()(const QuadraturePoint<dim> &q) const
  {
    const Tensor<1, dim> w = wind(q);
    const double a = diffusivity(q);
    return [w, a, tau_w = upwind(q, w, a)](const Gradient<dim> &u) {
      const double transport = w * u.gradient;
      return Jet<dim>{transport, a * u.gradient + transport * tau_w};
    };
  }
};

/// ∫ f (v + τ w · ∇v)
template <int dim>
struct ConvectionSource
{
  Convection<dim> convection;
  Coefficient<> density;

  FELA_HOST_DEVICE Jet<dim> operator()(const QuadraturePoint<dim> &q) const
  {
    const double f = density(q);
    return {f, f * convection.upwind(q, convection.wind(q), convection.diffusivity(q))};
  }
};
} // namespace fela::forms

/// Declares, or with an empty `linkage` compiles, the kernels of the ready-made forms in one dimension.
#define FELA_READY_MADE_FORMS(linkage, dim)                                                                  \
  FELA_FORM_KERNEL(linkage, Mass<dim>);                                                                      \
  FELA_FORM_KERNEL(linkage, Mass<dim, dim>);                                                                 \
  FELA_FORM_KERNEL(linkage, Diffusion<dim>);                                                                 \
  FELA_FORM_KERNEL(linkage, Diffusion<dim, dim>);                                                            \
  FELA_FORM_KERNEL(linkage, Source<dim>);                                                                    \
  FELA_FORM_KERNEL(linkage, Source<dim, dim>);                                                               \
  FELA_FORM_KERNEL(linkage, Elasticity<dim>);                                                                \
  FELA_FORM_KERNEL(linkage, Divergence<dim>);                                                                \
  FELA_FORM_KERNEL(linkage, Convection<dim>);                                                                \
  FELA_FORM_KERNEL(linkage, ConvectionSource<dim>)

#define FELA_FORM_KERNEL(linkage, ...)                                                                       \
  linkage template void sample_form(const forms::__VA_ARGS__ &, const IntegrationDomain &, Index, Index,     \
                                    double *)

namespace fela::internal
{
FELA_READY_MADE_FORMS(extern, 2);
FELA_READY_MADE_FORMS(extern, 3);
} // namespace fela::internal
