#include "fe/element_matrices.h"

#include <fela/base/streaming.h>

namespace fela::internal
{
namespace
{
constexpr int tile = ShapeTable::tile;

// What one instruction multiplies. Left to itself, g++ does the sums of a tile one at a time.
#ifdef __CUDA_ARCH__
using Operand = double;
#else
using Operand = double __attribute__((vector_size(2 * sizeof(double))));
#endif
constexpr int operands_per_tile = tile * sizeof(double) / sizeof(Operand);

/// Sums the sampled form between shape functions. One call does a tile of test nodes for one test component
/// and one column, so that neighbouring threads write neighbouring entries.
template <int test_count, int trial_count>
struct Contract
{
  PointSet points;
  Side test;
  Side trial;
  Index first_item;
  const double *samples;
  double *matrices;

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    auto rest = static_cast<unsigned>(position);
    const auto take_digit = [&](unsigned base) {
      const unsigned digit = base == 1 ? 0 : rest % base;
      rest = base == 1 ? rest : rest / base;
      return static_cast<int>(digit);
    };
    const int trial_component = take_digit(trial.parts.n_components), trial_node = take_digit(trial.n_nodes);
    const int test_component = take_digit(test.parts.n_components);
    const int first_node = take_digit(ShapeTable::n_tiles(test.n_nodes)) * tile;
    const std::size_t item = rest;

    const int n_points = points.n_points, variant = points.variant(first_item + static_cast<Index>(item));
    const ShapeTable test_table = points.shapes[test.degree], trial_table = points.shapes[trial.degree];
    const double *v = test_table.at(variant, 0) + test.parts.first * test_table.part_stride + first_node;
    const double *u = trial_table.at(variant, 0) + trial.parts.first * trial_table.part_stride + trial_node;
    const int sample_stride = test.n_parts() * n_points;
    const double *sample = samples +
                           (item * trial.n_parts() + trial_component * trial_count) * sample_stride +
                           test_component * test_count * n_points;

    Operand sums[operands_per_tile] = {};
    for (int q = 0; q < n_points; ++q, ++sample, v += test_table.point_stride, u += trial_table.point_stride)
      for (int a = 0; a < test_count; ++a)
      {
        double factor = sample[a * n_points] * u[0];
        for (int b = 1; b < trial_count; ++b)
          factor += sample[b * sample_stride + a * n_points] * u[b * trial_table.part_stride];
        const auto &shapes =
            *reinterpret_cast<const Pack<Operand, operands_per_tile> *>(v + a * test_table.part_stride);
        for (int i = 0; i < operands_per_tile; ++i)
          sums[i] += factor * shapes.entry[i];
      }

    const int width = trial.n_dofs(), node_stride = test.parts.n_components * width;
    double *entry = matrices +
                    (item * test.n_dofs() + first_node * test.parts.n_components + test_component) * width +
                    trial_node * trial.parts.n_components + trial_component;
    for (int i = 0; i < tile; ++i)
      if (first_node + i < test.n_nodes)
        entry[i * node_stride] = reinterpret_cast<const double *>(sums)[i];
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

Buffer<double> compute_element_matrices(const Term &form, const IntegrationDomain &domain, const Side &test,
                                        const Side &trial, Index first_item, Index n_items)
{
  const std::size_t n = n_items;
  Buffer<double> samples(n * domain.points().n_points * test.n_parts() * trial.n_parts(), domain.executor());
  form.sample(domain, first_item, n_items, samples.data());

  Buffer<double> matrices(n * test.n_dofs() * trial.n_dofs(), domain.executor());
  const std::size_t n_tiles =
      n * ShapeTable::n_tiles(test.n_nodes) * test.parts.n_components * trial.n_dofs();
  with_constant(test.parts.count, [&](auto test_count) {
    with_constant(trial.parts.count, [&](auto trial_count) {
      using Body = Contract<decltype(test_count)::value, decltype(trial_count)::value>;
      parallel_for(domain.executor(), n_tiles,
                   Body{domain.points(), test, trial, first_item, samples.data(), matrices.data()});
    });
  });
  return matrices;
}
} // namespace fela::internal
