#include "fe/own_forms.h"

namespace fela::test
{
namespace
{
using namespace forms;

template <int dim, int n>
struct PlaneWave
{
  Tensor<1, dim> k;

  FELA_HOST_DEVICE Jet<dim, n> operator()(const Point<dim> &x) const
  {
    Jet<dim, n> u;
    for (int c = 0; c < n; ++c)
    {
      component<n>(u.value, c) = std::sin(k * x + c + 1);
      component<n>(u.gradient, c) = std::cos(k * x + c + 1) * k;
    }
    return u;
  }
};

template <int dim, int n>
struct WaveValue : PlaneWave<dim, n>
{
  FELA_HOST_DEVICE auto operator()(const Point<dim> &x) const
  {
    return PlaneWave<dim, n>::operator()(x).value;
  }
};

template <int dim, int n>
struct MinusLaplacian
{
  PlaneWave<dim, n> u;
  FELA_HOST_DEVICE Value<dim, n> operator()(const QuadraturePoint<dim> &q) const
  {
    return {norm_square(u.k) * u(q.position).value};
  }
};

template <int dim, int n>
struct RobinData
{
  PlaneWave<dim, n> u;
  FELA_HOST_DEVICE Value<dim, n> operator()(const QuadraturePoint<dim> &q) const
  {
    return {u(q.position).value + u(q.position).gradient * q.normal};
  }
};

/// -μ Δu - (λ + μ) ∇(∇·u)
struct ElasticForce
{
  PlaneWave<3, 3> u;
  double lambda;
  double mu;

  FELA_HOST_DEVICE Value<3, 3> operator()(const QuadraturePoint<3> &q) const
  {
    const Tensor<1, 3> value = u(q.position).value;
    return {mu * norm_square(u.k) * value + (lambda + mu) * (u.k * value) * u.k};
  }
};

struct Velocity
{
  FELA_HOST_DEVICE Jet<2, 2> operator()(const Point<2> &x) const
  {
    const double s = std::sin(x[0]), c = std::cos(x[0]), t = std::sin(x[1]), d = std::cos(x[1]);
    return {{s * d, -c * t}, {{{c * d, -s * t}, {s * t, -c * d}}}};
  }
};

struct Pressure
{
  FELA_HOST_DEVICE Jet<2> operator()(const Point<2> &x) const
  {
    return {std::cos(x[0]) * std::cos(x[1]),
            {-std::sin(x[0]) * std::cos(x[1]), -std::cos(x[0]) * std::sin(x[1])}};
  }
};

struct VortexForce
{
  FELA_HOST_DEVICE Value<2, 2> operator()(const QuadraturePoint<2> &q) const
  {
    return {2 * Velocity{}(q.position).value + Pressure{}(q.position).gradient};
  }
};

struct VortexTraction
{
  FELA_HOST_DEVICE Value<2, 2> operator()(const QuadraturePoint<2> &q) const
  {
    return {Velocity{}(q.position).gradient * q.normal - Pressure{}(q.position).value * q.normal};
  }
};

template <int dim>
struct FourthPowers
{
  FELA_HOST_DEVICE Value<dim> operator()(const QuadraturePoint<dim> &q) const
  {
    double sum = 0;
    for (const double x : q.position.entry)
      sum += 4 * x * x * x * x;
    return {sum};
  }
};

struct Helmholtz
{
  FELA_HOST_DEVICE auto operator()(const QuadraturePoint<3> &q) const
  {
    return [a = 10 / (0.05 + 2 * norm_square(q.position))](const Jet<3> &u) {
      return Jet<3>{a * u.value, u.gradient};
    };
  }
};

template <int dim>
struct NormalPosition
{
  FELA_HOST_DEVICE double operator()(const QuadraturePoint<dim> &q) const { return q.position * q.normal; }
};
} // namespace

Wave::Wave(const DoFHandler &unknowns, double wavenumber)
    : dofs(unknowns), k{0.8 * wavenumber, -0.5 * wavenumber, 0.33 * wavenumber}
{}

template <typename Work>
auto Wave::with_function(const Work &work) const
{
  if (dofs.get_mesh().dimension() == 2)
    return work(PlaneWave<2, 1>{{k[0], k[1]}});
  if (dofs.n_components() == 1)
    return work(PlaneWave<3, 1>{{k[0], k[1], k[2]}});
  return work(PlaneWave<3, 3>{{k[0], k[1], k[2]}});
}

DeviceVector<double> Wave::interpolant() const
{
  DeviceVector<double> values;
  with_function([&]<int dim, int n>(PlaneWave<dim, n> u) {
    VectorTools::interpolate(dofs, WaveValue<dim, n>{u}, values);
  });
  return values;
}

VectorTools::Norms Wave::error_of(const DeviceVector<double> &u) const
{
  return with_function([&](auto exact) { return VectorTools::integrate_difference(dofs, u, exact); });
}

Term Wave::minus_laplacian() const
{
  return with_function([]<int dim, int n>(PlaneWave<dim, n> u) { return Term(MinusLaplacian<dim, n>{u}); });
}

Term Wave::robin_data() const
{
  return with_function([]<int dim, int n>(PlaneWave<dim, n> u) { return Term(RobinData<dim, n>{u}); });
}

Term Wave::elastic_force(double lambda, double mu) const
{
  return ElasticForce{{{k[0], k[1], k[2]}}, lambda, mu};
}

Term vortex::force()
{
  return VortexForce{};
}

Term vortex::traction()
{
  return VortexTraction{};
}

VectorTools::Norms vortex::velocity_error(const DoFHandler &dofs, const DeviceVector<double> &u)
{
  return VectorTools::integrate_difference(dofs, u, Velocity{});
}

VectorTools::Norms vortex::pressure_error(const DoFHandler &dofs, const DeviceVector<double> &p)
{
  return VectorTools::integrate_difference(dofs, p, Pressure{});
}

Term step_4_source(int dim)
{
  return dim == 2 ? Term(FourthPowers<2>{}) : Term(FourthPowers<3>{});
}

Term step_64_operator()
{
  return Helmholtz{};
}

double flux_of_position(const Mesh &mesh)
{
  return mesh.dimension() == 2 ? VectorTools::integrate(mesh, NormalPosition<2>{}, 4, BoundaryIds::all())
                               : VectorTools::integrate(mesh, NormalPosition<3>{}, 4, BoundaryIds::all());
}
} // namespace fela::test
