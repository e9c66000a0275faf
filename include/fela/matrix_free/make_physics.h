#pragma once

#include <fela/base/parallel_teams.h>
#include <fela/fe/finite_element.h>
#include <fela/fe/wide_loop.h>
#include <fela/matrix_free/kernel/cell_kernel.h>
#include <fela/matrix_free/kernel/sample_kernel.h>
#include <fela/matrix_free/physics.h>
#include <fela/matrix_free/ready_made.h>

/// @file
/// Compiles a physics, so this header launches kernels. A physics is a function object that is handed an
/// FEEvaluation at each quadrature point, in float or double; ready_made.h has four. It declares
///
/// - `dimension`, `n_components` and `n_coefficients`;
/// - `flags`, the EvaluationFlags of what it reads or submits;
/// - optionally `is_isotropic`, if turning the axes of every gradient changes nothing. Curved cells then
///   load a third less;
/// - optionally `is_symmetric`, if it stays the same when u and v change places. That allows Tvmult().

namespace fela
{
namespace matrix_free
{
template <typename Body>
inline constexpr bool declares_symmetry = requires { requires Body::is_symmetric; };

/// Runs a cell kernel as a team of one, with its scratch memory on a cache line.
template <typename Kernel>
struct OnHostThread
{
  Kernel kernel;

  void operator()(std::size_t batch) const
  {
    constexpr std::size_t cache_line = 64;
    std::byte *scratch = internal::thread_scratch(Kernel::scratch_bytes + cache_line);
    kernel(Team{0, 1, scratch + -reinterpret_cast<std::uintptr_t>(scratch) % cache_line}, batch);
  }
};

/// Queues the cell kernel for P nodes and Q points in each direction, on either back end.
template <int P, int Q, typename Body, typename Number>
void run_cell_loop(const Body &body, [[maybe_unused]] const CellData<Number> &data,
                   [[maybe_unused]] const Operand<Number> &operand, [[maybe_unused]] Number *results)
{
  internal::require_kernel_compiler<Body>();
  constexpr Schedule schedule = choose_schedule(Body::dimension, P, Q, Body::n_components, sizeof(Number));
  const auto n_batches = [&](std::size_t size) { return (data.n_cells + size - 1) / size; };
#ifdef __CUDACC__
  if (data.executor.is_cuda())
  {
    using Kernel = CellKernel<Body, P, Q, Number, Number, schedule>;
    return internal::launch_blocks<schedule.threads>(
        data.executor, n_batches(Kernel::cells_per_batch), Kernel::scratch_bytes,
        Kernel(body, data, operand, results), NoReduction{}, internal::Discard{});
  }
#endif
#ifndef __CUDA_ARCH__
  constexpr Schedule alone{1, 1, schedule.takes_slabs};
  using Wide = OnHostThread<CellKernel<Body, P, Q, Number, VectorizedArray<Number>, alone>>;
  using Plain = OnHostThread<CellKernel<Body, P, Q, Number, Number, alone>>;
  const std::size_t grain = 1 + 2048 / power(Q, Body::dimension);
  // Debugging runs on plain numbers, as a GPU does.
  if (internal::has_wide_registers() && !memory_debugging())
    internal::run_chunks(data.executor, n_batches(n_lanes<VectorizedArray<Number>>), grain,
                         Wide{{body, data, operand, results}}, &internal::run_wide_range<Wide>);
  else
    internal::run_chunks(data.executor, n_batches(1), grain, Plain{{body, data, operand, results}},
                         &internal::run_range<Plain>);
#endif
}

/// Gathers the kernels of one physics.
template <typename Body>
class PhysicsCompiler
{
public:
  explicit PhysicsCompiler(const Body &user_body) : body(user_body)
  {
    add_sampling<float>();
    add_sampling<double>();
  }

  /// Compiles the cell kernel for one precision, degree and number of points.
  template <typename Number, int degree, int n_points_1d = degree + 1>
  void add()
  {
    static_assert(degree >= 1 && degree <= FiniteElement::max_degree, "the degree is from 1 to 8");
    static_assert(n_points_1d == degree + 1 || n_points_1d == degree + 2, "use degree + 1 or + 2 points");
    std::get<Kernels<Number>>(compiled.kernels).cell_loops[{degree, n_points_1d}] =
        std::bind_front(&run_cell_loop<degree + 1, n_points_1d, Body, Number>, body);
  }

  /// What multigrid needs, from this degree down.
  template <int degree>
  void add_levels()
  {
    add<float, degree>();
    if constexpr (degree > 1)
      add_levels<coarser_degree(degree)>();
  }

  /// What has been compiled so far, with its coefficients.
  Physics with(std::vector<Physics::Coefficient> coefficients) const
  {
    return {std::make_shared<const CompiledPhysics>(compiled), std::move(coefficients)};
  }

private:
  using AtPoint = PointPhysics<Body, double>;

  template <typename Number>
  void add_sampling()
  {
    std::get<Kernels<Number>>(compiled.kernels).sample = [body = body](const CellData<Number> &data,
                                                                       const Samples<Number> &samples) {
      parallel_for(data.executor, samples.n_cells * power(data.shapes.n_points(), Body::dimension),
                   SampleKernel<Body, Number>(body, data, samples));
    };
  }

  Body body;
  CompiledPhysics compiled{Body::dimension,        Body::n_components, Body::n_coefficients,
                           AtPoint::first_part,    AtPoint::n_parts,   declares_isotropy<Body>,
                           declares_symmetry<Body>};
};
} // namespace matrix_free

/// A physics for one degree and number of points, in both precisions and with the levels of its multigrid.
template <int degree, int n_points_1d = degree + 1, typename Body>
Physics make_physics(const Body &body, std::vector<Physics::Coefficient> coefficients = {})
{
  matrix_free::PhysicsCompiler<Body> compiler(body);
  compiler.template add<double, degree, n_points_1d>();
  compiler.template add<float, degree, n_points_1d>();
  compiler.template add_levels<degree>();
  return compiler.with(std::move(coefficients));
}
} // namespace fela
