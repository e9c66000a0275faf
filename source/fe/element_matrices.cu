#include "fe/element_matrices.h"

#include <fela/base/streaming.h>

namespace fela::internal
{
namespace
{
constexpr int tile = ShapeTable::tile;

// The columns that one call sums side by side: a GPU's thread has one, and the host a vector register of
// them.
constexpr int host_width = 4;
#ifdef __CUDA_ARCH__
using Columns = SmallVector<1>;
#else
using Columns = double __attribute__((vector_size(host_width * sizeof(double))));
#endif
constexpr int width = sizeof(Columns) / sizeof(double);

FELA_HOST_DEVICE int n_groups(int n_nodes, int group_size)
{
  return (n_nodes + group_size - 1) / group_size;
}

/// Sums the sampled form between shape functions. One call does a tile of test nodes and `width` trial nodes
/// for one pair of components, so that neighbouring threads write neighbouring entries.
template <int test_count, int trial_count>
struct Contract
{
  PointSet points;
  TermSide test;
  TermSide trial;
  Index first_item;
  const double *samples;
  double *matrices;
  bool is_symmetric;

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    auto rest = static_cast<unsigned>(position);
    const auto take_digit = [&](unsigned base) {
      const unsigned digit = base == 1 ? 0 : rest % base;
      rest = base == 1 ? rest : rest / base;
      return static_cast<int>(digit);
    };
    const int trial_component = take_digit(trial.parts.n_components);
    const int trial_node = take_digit(n_groups(trial.n_nodes, width)) * width;
    const int test_component = take_digit(test.parts.n_components);
    const int first_node = take_digit(ShapeTable::n_tiles(test.n_nodes)) * tile;
    const std::size_t item = rest;

    // The host mirrors the tiles above the diagonal. On a GPU the threads that skip one would only idle.
    const int above_diagonal = width == 1 || !is_symmetric         ? 0
                               : trial_component != test_component ? trial_component - test_component
                                                                   : trial_node / tile - first_node / tile;
    if (above_diagonal < 0)
      return;

    const int n_points = points.n_points, variant = points.variant(first_item + static_cast<Index>(item));
    const ShapeTable test_table = points.shapes[test.degree], trial_table = points.shapes[trial.degree];
    const double *v = test_table.at(variant, 0) + test.parts.first * test_table.part_stride + first_node;
    const double *u = trial_table.at(variant, 0) + trial.parts.first * trial_table.part_stride + trial_node;
    const int sample_stride = test.n_parts() * n_points;
    const double *sample = samples +
                           (item * trial.n_parts() + trial_component * trial_count) * sample_stride +
                           test_component * test_count * n_points;

    Columns sums[tile];
    for (Columns &sum : sums)
      sum = Columns{};
    for (int q = 0; q < n_points; ++q, ++sample, v += test_table.point_stride, u += trial_table.point_stride)
      for (int a = 0; a < test_count; ++a)
      {
        Columns factor = sample[a * n_points] * *reinterpret_cast<const Columns *>(u);
        for (int b = 1; b < trial_count; ++b)
          factor += sample[b * sample_stride + a * n_points] *
                    *reinterpret_cast<const Columns *>(u + b * trial_table.part_stride);
        const auto &shapes = *reinterpret_cast<const Pack<double, tile> *>(v + a * test_table.part_stride);
        for (int i = 0; i < tile; ++i)
          sums[i] += shapes.entry[i] * factor;
      }

    const int length = trial.n_dofs(), row_step = test.parts.n_components,
              column_step = trial.parts.n_components;
    const int row = first_node * row_step + test_component,
              column = trial_node * column_step + trial_component;
    double *matrix = matrices + item * test.n_dofs() * length;
    const auto store = [&](double *corner, int i_stride, int j_stride) {
      for (int i = 0; i < tile; ++i)
        if (first_node + i < test.n_nodes)
          for (int j = 0; j < width; ++j)
            if (j == 0 || trial_node + j < trial.n_nodes)
              corner[i * i_stride + j * j_stride] = sums[i][j];
    };
    store(matrix + row * length + column, row_step * length, column_step);
    if (above_diagonal > 0)
      store(matrix + column * length + row, row_step, column_step * length);
  }
};

/// Calls `work` with a count of parts as a constant.
template <typename Work>
void with_constant(int count, const Work &work)
{
  if (count == 1)
    work(std::integral_constant<int, 1>{});
  else if (count == 2)
    work(std::integral_constant<int, 2>{});
  else if (count == 3)
    work(std::integral_constant<int, 3>{});
  else
    work(std::integral_constant<int, 4>{});
}
} // namespace

Buffer<double> compute_element_matrices(const Term &form, const IntegrationDomain &domain,
                                        const TermSide &test, const TermSide &trial, Index first_item,
                                        Index n_items)
{
  const std::size_t n = n_items;
  Buffer<double> samples(n * domain.points().n_points * test.n_parts() * trial.n_parts(), domain.executor());
  form.sample(domain, first_item, n_items, samples.data());

  Buffer<double> matrices(n * test.n_dofs() * trial.n_dofs(), domain.executor());
  const std::size_t n_tiles = n * ShapeTable::n_tiles(test.n_nodes) * test.parts.n_components *
                              trial.parts.n_components *
                              n_groups(trial.n_nodes, domain.executor().is_cuda() ? 1 : host_width);
  with_constant(test.parts.count, [&](auto test_count) {
    with_constant(trial.parts.count, [&](auto trial_count) {
      using Body = Contract<decltype(test_count)::value, decltype(trial_count)::value>;
      wide_parallel_for(domain.executor(), n_tiles,
                        Body{domain.points(), test, trial, first_item, samples.data(), matrices.data(),
                             form.is_symmetric && test.degree == trial.degree});
    });
  });
  return matrices;
}
} // namespace fela::internal
