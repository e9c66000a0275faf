#pragma once

#include <fela/base/streaming.h>
#include <fela/base/team.h>
#include <fela/matrix_free/kernel/batch_layout.h>
#include <fela/matrix_free/kernel/point.h>
#include <fela/matrix_free/kernel/tangents.h>

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

namespace fela::matrix_free
{
/// Sum factorisation on a batch of cells with P nodes and Q points in each direction, in three stages:
///
/// 1. Each slab, which is the nodes that share their x, is taken to the points in z and y. That gives three
///    fields in scratch memory: the function and its derivatives by y and z.
/// 2. Each line in x is taken to the points, through the physics, and back.
/// 3. The first stage runs backwards, and leaves a result in each slot.
template <typename Body, int P, int Q, typename Number, typename V, Schedule schedule>
class CellKernel
{
  using Physics = PointPhysics<Body, Number>;
  static constexpr int dim = Physics::dim, n_components = Physics::n_components;
  static constexpr bool has_values = Physics::has_values, has_gradients = Physics::has_gradients;
  static constexpr int n_lines = power(Q, dim - 1), n_fields = has_gradients ? dim : 1;
  static constexpr int geometry_size = straight_cell_size<Number>(dim);
  static constexpr int curved_size = curved_point_size(dim, declares_isotropy<Body>) * Q * n_lines;
  static constexpr int cells_per_round = (schedule.threads + n_lines - 1) / n_lines;

  static constexpr BatchLayout layout{dim, P, Q, n_components, schedule, 128 / sizeof(Number)};
  static constexpr int z_stride = layout.z_stride, cell_stride = layout.cell_stride;
  static constexpr int x_stride = layout.x_stride, field_stride = layout.field_stride;

public:
  static constexpr int cells_per_batch = schedule.cells * n_lanes<V>;

  static constexpr std::size_t scratch_bytes =
      (schedule.cells * geometry_size + n_fields * field_stride) * sizeof(V);

  CellKernel(const Body &body, const CellData<Number> &data, const Operand<Number> &function, Number *slots)
      : physics(body, data.coefficients), n_cells(data.n_cells), geometry(data.geometry), operand(function),
        results(slots), forth(data.shapes.evaluation), back(data.shapes.integration)
  {
    std::ranges::copy(data.shapes.points, points);
  }

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t number) const
  {
    const Index first = static_cast<Index>(number) * cells_per_batch;
    const Batch batch{first, n_lanes<V> > 1 ? 1 : std::min<Index>(+cells_per_batch, n_cells - first),
                      team.scratch<Corners>(), team.scratch<V>(schedule.cells * sizeof(Corners))};
    request_point_data(team, batch);
    evaluate_slabs(team, batch);
#ifdef __CUDA_ARCH__
    __pipeline_wait_prior(0);
#endif
    team.sync();
    apply_to_lines(team, batch);
    team.sync();
    integrate_slabs(team, batch);
  }

private:
  struct alignas(16) Corners
  {
    V numbers[geometry_size];
  };

  struct Batch
  {
    Index first_cell;
    int size;
    Corners *corners;
    V *fields;
  };

  struct Slab
  {
    CellLanes<V> cells;
    Index first_slot; ///< As if it were in cell 0.
    V *fields;
    V *work; ///< The first field, or registers that stand in for it.

    FELA_HOST_DEVICE Index slot(Index cell, int y, int z) const
    {
      return first_slot + cell * power(P, dim) + (z * P + y) * P;
    }
  };

  /// Work on each of `n` lines of every slab.
  template <int n, typename Work>
  struct Step
  {
    static constexpr int count = n;
    Work on_line;
  };

  template <int n, typename Work>
  FELA_HOST_DEVICE static Step<n, Work> step(const Work &work)
  {
    return {work};
  }

  FELA_HOST_DEVICE CellLanes<V> cells_at(const Batch &batch, int place) const
  {
    return {batch.first_cell + place, n_cells - 1};
  }

  /// Starts to bring the numbers of some cells of a batch into a GPU's cache.
  FELA_HOST_DEVICE static void prefetch_cells(const Number *array, std::ptrdiff_t cell_size,
                                              const Batch &batch, int first, int end)
  {
    constexpr int unit = 16 / sizeof(Number);
    const auto start_of = [&](int place) {
      return (batch.first_cell + std::min(place, batch.size)) * cell_size & -unit;
    };
    prefetch(array + start_of(first), static_cast<int>(start_of(end) - start_of(first)));
  }

  /// Starts to fetch what the second stage reads.
  FELA_HOST_DEVICE void request_point_data([[maybe_unused]] const Team &team, const Batch &batch) const
  {
#ifdef __CUDA_ARCH__
    for (const CoefficientView<Number> &coefficient : physics.coefficients)
      if (coefficient.values != nullptr && team.is_leader())
        prefetch_cells(coefficient.values, coefficient.cell_stride, batch, 0, batch.size);
    if (geometry.is_curved)
      return prefetch_cells(geometry.numbers, curved_size, batch, 0, team.is_leader() ? cells_per_round : 0);
    const auto *source = reinterpret_cast<const Corners *>(geometry.numbers) + batch.first_cell;
    for (unsigned byte = 16 * team.rank; byte < batch.size * sizeof(Corners); byte += 16 * team.size)
      __pipeline_memcpy_async(reinterpret_cast<char *>(batch.corners) + byte,
                              reinterpret_cast<const char *>(source) + byte, 16);
    __pipeline_commit();
#else
    if (!geometry.is_curved)
      for (int k = 0; k < geometry_size; ++k)
        batch.corners->numbers[k] = cells_at(batch, 0).gather(
            [&](Index cell) { return geometry.numbers[std::ptrdiff_t{cell} * geometry_size + k]; });
#endif
  }

  /// One round is no loop, or the compiler would fill the registers with constants for the next.
  template <unsigned n_tasks, typename Work>
  FELA_HOST_DEVICE static void share_out(const Team &team, const Work &work)
  {
    for (unsigned task = team.rank; task < n_tasks; task += schedule.threads)
    {
      work(task);
      if constexpr (n_tasks <= schedule.threads)
        return;
    }
  }

  /// Slabs are counted by component, cell and x. A batch at the end of the mesh lacks some.
  template <typename Work>
  FELA_HOST_DEVICE void with_slab(const Batch &batch, int item, int x, const Work &work) const
  {
    const int c = n_components == 1 ? 0 : item / schedule.cells, place = item - c * schedule.cells;
    V *fields = batch.fields + x * x_stride + item * cell_stride;
    if (place < batch.size)
      work(Slab{cells_at(batch, place), c * n_cells * power(P, dim) + x, fields, fields});
  }

  template <typename... Steps>
  FELA_HOST_DEVICE void run_steps(const Team &team, const Batch &batch, const Steps &...steps) const
  {
    constexpr unsigned n_slabs = n_components * schedule.cells * P;
    if constexpr (schedule.takes_slabs)
      share_out<n_slabs>(team, [&](unsigned task) {
        with_slab(batch, task / P, task % P, [&](Slab slab) {
          V registers[cell_stride];
          slab.work = registers;
          (run_on_slab(slab, steps), ...);
        });
      });
    else
    {
      bool is_first = true;
      const auto run = [&]<int n, typename Work>(const Step<n, Work> &next) {
        if constexpr (n > 0)
        {
          if (!std::exchange(is_first, false))
            team.sync();
          share_out<n * n_slabs>(team, [&](unsigned task) {
            with_slab(batch, task / (P * n), task % P,
                      [&](const Slab &slab) { next.on_line(slab, task / P % n); });
          });
        }
      };
      (run(steps), ...);
    }
  }

  template <int n, typename Work>
  FELA_HOST_DEVICE static void run_on_slab(const Slab &slab, const Step<n, Work> &next)
  {
    FELA_UNROLL_ON_GPU
    for (int line = 0; line < n; ++line)
      next.on_line(slab, line);
  }

  /// The nodes of a slab along its last axis.
  FELA_HOST_DEVICE Line<P, V> read(const Slab &slab, int y) const
  {
    Line<P, V> line;
    FELA_UNROLL_ON_GPU
    for (int i = 0; i < P; ++i)
      line[i] = slab.cells.gather(
          [&](Index cell) { return operand[dim == 3 ? slab.slot(cell, y, i) : slab.slot(cell, i, 0)]; });
    return line;
  }

  FELA_HOST_DEVICE void write(const Line<P, V> &line, const Slab &slab, int y) const
  {
    FELA_UNROLL_ON_GPU
    for (int lane = 0; lane < n_lanes<V>; ++lane)
    {
      Number *first = results + slab.slot(slab.cells[lane], y, 0);
      FELA_UNROLL
      for (int i = 0; i < P; ++i)
        first[i * power(P, dim - 1)] = get_lane(line[i], lane);
    }
  }

  FELA_HOST_DEVICE void evaluate_slabs(const Team &team, const Batch &batch) const
  {
    const auto along_z = [&](const Slab &slab, int y) {
      store_line(forth.value(read(slab, y)), slab.work + y, z_stride);
    };
    const auto along_y = [&](const Slab &slab, int z) {
      const Line<P, V> nodal = dim == 3 ? load_line<P>(slab.work + z * z_stride, 1) : read(slab, 0);
      const Line<Q, V> values = forth.value(nodal);
      store_line(values, slab.work + z * z_stride, 1);
      if constexpr (schedule.takes_slabs)
        store_line(values, slab.fields + z * z_stride, 1);
      if constexpr (has_gradients)
        store_line(forth.slope(nodal), slab.fields + field_stride + z * z_stride, 1);
    };
    const auto slope_in_z = [&](const Slab &slab, int y) {
      store_line(forth.point_slope(load_line<Q>(slab.work + y, z_stride)), slab.fields + 2 * field_stride + y,
                 z_stride);
    };
    run_steps(team, batch, step < dim == 3 ? P : 0 > (along_z), step<n_lines / Q>(along_y),
              step < n_fields == 3 ? Q : 0 > (slope_in_z));
  }

  FELA_HOST_DEVICE void integrate_slabs(const Team &team, const Batch &batch) const
  {
    const auto slope_in_z = [&](const Slab &slab, int y) {
      store_line(load_line<Q>(slab.fields + y, z_stride) +
                     back.point_slope(load_line<Q>(slab.fields + 2 * field_stride + y, z_stride)),
                 slab.work + y, z_stride);
    };
    const auto along_y = [&](const Slab &slab, int z) {
      Line<P, V> nodal =
          back.value(load_line<Q>((n_fields == 3 ? slab.work : slab.fields) + z * z_stride, 1));
      if constexpr (has_gradients)
        nodal += back.slope(load_line<Q>(slab.fields + field_stride + z * z_stride, 1));
      if constexpr (dim == 3)
        store_line(nodal, slab.work + z * z_stride, 1);
      else
        write(nodal, slab, 0);
    };
    const auto along_z = [&](const Slab &slab, int y) {
      write(back.value(load_line<Q>(slab.work + y, z_stride)), slab, y);
    };
    run_steps(team, batch, step < n_fields == 3 ? Q : 0 > (slope_in_z), step<n_lines / Q>(along_y),
              step < dim == 3 ? P : 0 > (along_z));
  }

  FELA_HOST_DEVICE void apply_to_lines(const Team &team, const Batch &batch) const
  {
    const auto each_line = [&](const auto &tangents_of) {
      share_out<schedule.cells * n_lines>(team, [&](unsigned task) {
        const int place = task / n_lines, line = task % n_lines, y = line % Q, z = line / Q;
        if (place < batch.size)
          apply_to_line(batch.fields + place * cell_stride + z * z_stride + y, cells_at(batch, place), line,
                        tangents_of(place, y, z));
      });
    };
    const auto curved = [&](int place, int y, int z) {
      // Only a round ahead, as the Jacobians of all batches under way would not fit the cache.
      if (cells_per_round < schedule.cells && y == 0 && z == 0)
        prefetch_cells(geometry.numbers, curved_size, batch, place + cells_per_round,
                       place + cells_per_round + 1);
      return CurvedTangents<dim, declares_isotropy<Body>, Number, V>{geometry.numbers, cells_at(batch, place),
                                                                     Q * n_lines};
    };
    const auto straight = [&](int place, int y, int z) {
      return StraightTangents<dim, V>([&](int k) { return batch.corners[place].numbers[k]; }, points[y],
                                      points[z]);
    };
#ifdef __CUDA_ARCH__ // a branch between the points would keep their loads from overlapping
    if (geometry.is_curved)
      each_line(curved);
    else
      each_line(straight);
#else
    each_line([&](int place, int y, int z) {
      return [this, loaded = curved(place, y, z),
              recomputed = geometry.is_curved ? StraightTangents<dim, V>() : straight(place, y, z)](
                 int at, const V &x) { return geometry.is_curved ? loaded(at, x) : recomputed(at, x); };
    });
#endif
  }

  template <typename Tangents>
  FELA_HOST_DEVICE void apply_to_line(V *fields, const CellLanes<V> &cells, int line,
                                      const Tangents &tangents) const
  {
    const auto field = [&](int c, int f) {
      return fields + c * schedule.cells * cell_stride + f * field_stride;
    };
    typename Physics::template Parts<V> at_point[Q] = {};
    const auto put = [&](int c, int part, const Line<Q, V> &values) {
      FELA_UNROLL
      for (int i = 0; i < Q; ++i)
        at_point[i][c][part] = values[i];
    };
    const auto get = [&](int c, int part) {
      Line<Q, V> values;
      FELA_UNROLL
      for (int i = 0; i < Q; ++i)
        values[i] = at_point[i][c][part];
      return values;
    };

    FELA_UNROLL
    for (int c = 0; c < n_components; ++c)
    {
      const Line<P, V> nodal = load_line<P>(field(c, 0), x_stride);
      if constexpr (has_values)
        put(c, 0, forth.value(nodal));
      if constexpr (has_gradients)
        put(c, 1, forth.slope(nodal));
      FELA_UNROLL
      for (int f = 1; f < n_fields; ++f)
        put(c, 1 + f, forth.value(load_line<P>(field(c, f), x_stride)));
    }

    FELA_UNROLL_ON_GPU
    for (int i = 0; i < Q; ++i)
      physics(at_point[i], tangents(i * n_lines + line, points[i]), cells, i * n_lines + line);

    FELA_UNROLL
    for (int c = 0; c < n_components; ++c)
    {
      Line<P, V> nodal = has_gradients ? back.slope(get(c, 1)) : back.value(get(c, 0));
      if constexpr (has_gradients && has_values)
        nodal += back.value(get(c, 0));
      store_line(nodal, field(c, 0), x_stride);
      FELA_UNROLL
      for (int f = 1; f < n_fields; ++f)
        store_line(back.value(get(c, 1 + f)), field(c, f), x_stride);
    }
  }

  Physics physics;
  Index n_cells;
  GeometryView<Number> geometry;
  Operand<Number> operand;
  Number *results;
  LineOperators<V, Q, P, Q> forth;
  LineOperators<V, P, Q, Q> back;
  V points[Q];
};
} // namespace fela::matrix_free
