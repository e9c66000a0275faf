#pragma once

#include <fela/lac/vector.h>
#include <fela/matrix_free/cell_loop.h>

#include <functional>
#include <map>
#include <memory>
#include <vector>

namespace fela
{
namespace matrix_free
{
/// The kernels of a physics in one precision.
template <typename Number>
struct Kernels
{
  using CellLoop = std::function<void(const CellData<Number> &, const Operand<Number> &, Number *results)>;

  /// By degree and points in each direction.
  std::map<std::pair<int, int>, CellLoop> cell_loops;
  std::function<void(const CellData<Number> &, const Samples<Number> &)> sample;
};

/// All that the library knows of a physics.
struct CompiledPhysics
{
  int dimension;
  int n_components;
  int n_coefficients;
  int first_part; ///< See Samples.
  int n_parts;
  bool is_isotropic;
  bool is_symmetric;
  std::tuple<Kernels<float>, Kernels<double>> kernels = {};
};

/// The degree of the next level of multigrid, whose nodes can be chosen symmetrically from this one's.
constexpr int coarser_degree(int degree)
{
  return degree % 2 == 0 ? degree / 2 : degree == 3 ? 1 : 3;
}
} // namespace matrix_free

/// A physics, compiled for some degrees, with its coefficients. The functions below give the ready-made ones,
/// and make_physics() in make_physics.h any other.
struct Physics
{
  /// A constant, a value for each cell, or a value for each of MatrixFree::quadrature_points().
  struct Coefficient
  {
    Coefficient(double value) : constant(value) {}
    Coefficient(DeviceVector<double> given) : values(std::make_shared<DeviceVector<double>>(std::move(given)))
    {}

    double constant = 0;
    std::shared_ptr<const DeviceVector<double>> values;
  };

  std::shared_ptr<const matrix_free::CompiledPhysics> compiled;
  std::vector<Coefficient> coefficients;
};

/// The library holds their kernels for degree + 1 points, in both precisions, so plain g++ can use them.
namespace physics
{
/// ∫ a ∇u · ∇v, for degrees 1 to 8; in double also for degree + 2 points.
template <int dim>
Physics laplace(const Physics::Coefficient &a = 1.0);

/// ∫ a ∇u · ∇v + c u v, for degrees 1 to 4.
template <int dim>
Physics helmholtz(const Physics::Coefficient &a, const Physics::Coefficient &c);

/// ∫ ρ u v, for degrees 1 to 4.
template <int dim>
Physics mass(const Physics::Coefficient &density = 1.0);

/// ∫ λ (∇·u)(∇·v) + 2μ ε(u) : ε(v), for degrees 1 to 4.
template <int dim>
Physics elasticity(const Physics::Coefficient &lambda, const Physics::Coefficient &mu);
} // namespace physics
} // namespace fela
