#pragma once

#include <fela/fe/vector_tools.h>

/// Weak forms and functions of the tests' own. They are compiled in own_forms.cu, as a user's would be.
namespace fela::test
{
/// The function whose component c is sin(k · x + c + 1), with k = wavenumber (0.8, -0.5, 0.33).
class Wave
{
public:
  Wave(const DoFHandler &unknowns, double wavenumber);

  DeviceVector<double> interpolant() const;
  VectorTools::Norms error_of(const DeviceVector<double> &u) const;

  /// @name The right-hand sides for which it is the solution
  /// @{
  Term minus_laplacian() const;
  Term robin_data() const;                            ///< u + ∂u/∂n
  Term elastic_force(double lambda, double mu) const; ///< In three dimensions.
  /// @}

private:
  template <typename Work>
  auto with_function(const Work &work) const;

  DoFHandler dofs;
  Coordinates k;
};

/// A flow in the plane without divergence, u = (sin x cos y, -cos x sin y) and p = cos x cos y, and the data
/// of Stokes's equations for it.
namespace vortex
{
Term force();
Term traction(); ///< ∂u/∂n - p n
VectorTools::Norms velocity_error(const DoFHandler &dofs, const DeviceVector<double> &u);
VectorTools::Norms pressure_error(const DoFHandler &dofs, const DeviceVector<double> &p);
} // namespace vortex

/// The right-hand side of deal.II's step-4, and the whole bilinear form of its step-64.
Term step_4_source(int dim);
Term step_64_operator();

/// The integral of x · n over the boundary.
double flux_of_position(const Mesh &mesh);
} // namespace fela::test
