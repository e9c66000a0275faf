#include "multigrid/row_facts.h"

#include <fela/lac/block_rows.h>

#include <cmath>

namespace fela::multigrid
{
namespace
{
struct ScaleRow
{
  BlockView<const double> A;
  const double *mass;
  double noise;
  double *scale;
  Index *lower_lengths;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    const Index node = static_cast<Index>(row) / A.height, r = static_cast<Index>(row) % A.height;
    const Index *columns = A.columns + A.begin(node),
                n_lower = lower_bound(columns, A.length(node), node + 1);
    const bool has_diagonal = n_lower > 0 && columns[n_lower - 1] == node;
    const double d = has_diagonal ? A.row(node, r)[(n_lower - 1) * A.width + r] : 0;
    if (r == 0)
      lower_lengths[node] = n_lower;
    scale[row] = std::abs(d) > (mass != nullptr ? noise * mass[row] : 0)
                     ? std::copysign(1 / std::sqrt(std::abs(d)), d)
                     : 0;
  }
};

template <bool finds_radius>
struct SumRow
{
  BlockView<const double> A;
  const double *scale;
  double *row_sum;
  float *radius;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    Terms<2> sums{};
    PlainRow(A, row).for_each(
        team, [&](Index column) { return finds_radius ? scale[column] : 0; },
        [&](Index, Index column, double value, double column_scale) {
          sums[0] += value;
          sums[1] += column == static_cast<Index>(row) ? 0 : std::abs(value * column_scale);
        });
    const double sum = team.reduce(sums[0], Sum<double>{});
    const double magnitudes = finds_radius ? team.reduce(sums[1], Sum<double>{}) : 0;
    if (team.is_leader())
      row_sum[row] = sum;
    if (team.is_leader() && finds_radius)
      radius[row] = static_cast<float>(magnitudes * std::abs(scale[row]));
  }
};

struct Extremes
{
  double radius;
  double softness;
  std::size_t rows_after_fault; ///< Counted from the end, so that the first fault gives the largest.

  FELA_HOST_DEVICE friend Extremes operator+(const Extremes &a, const Extremes &b)
  {
    return {std::max(a.radius, b.radius), std::max(a.softness, b.softness),
            std::max(a.rows_after_fault, b.rows_after_fault)};
  }
};

struct JudgeRow
{
  const double *scale;
  const double *row_sum;
  const float *radius;
  const double *mass;
  std::size_t n;

  FELA_HOST_DEVICE Extremes operator()(std::size_t row) const
  {
    const bool is_faulty =
        !std::isfinite(row_sum[row]) || !std::isfinite(radius[row]) || (mass == nullptr && scale[row] == 0);
    return {radius[row], mass != nullptr ? mass[row] * scale[row] * scale[row] : 1, is_faulty ? n - row : 0};
  }
};

struct RestrictMass
{
  BlockView<const double> R;
  const double *mass;
  const double *scale;
  double *coarse_mass;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    double sum = 0;
    PlainRow(R, row).for_each(
        team,
        [&](Index column) { return mass != nullptr ? mass[column] : 1 / (scale[column] * scale[column]); },
        [&](Index, Index, double value, double fine_mass) { sum += value * value * fine_mass; });
    sum = team.reduce(sum, Sum<double>{});
    if (team.is_leader())
      coarse_mass[row] = sum;
  }
};

struct DivideByRootOfNorm
{
  FELA_HOST_DEVICE void operator()(double &result, double scale, float radius) const
  {
    result = scale / std::sqrt(1.0 + radius);
  }
};

[[noreturn]] void refuse_row(const RowFacts &facts, std::size_t row, std::size_t rows_on_earlier_ranks)
{
  const bool is_finite = std::isfinite(facts.row_sum.read(row)) && std::isfinite(facts.radius.read(row));
  throw InvalidInput(concatenate(
      "multigrid cannot use row ", rows_on_earlier_ranks + row, " (counted from 0): ",
      is_finite ? "its diagonal entry is zero" : "an entry is not finite, or dwarfs the diagonal"));
}
} // namespace

RowFacts examine_rows(const BlockCsr &A, const Partitioner &nodes, const Buffer<double> &mass, double noise)
{
  const Executor &executor = A.executor();
  const Communicator &communicator = nodes.get_mpi_communicator();
  const std::size_t n = A.n_rows();
  RowFacts facts{Buffer<double>(A.n_columns(), executor), Buffer<double>(n, executor),
                 Buffer<float>(n, executor)};
  facts.lower_lengths = Buffer<Index>(A.pattern->n_rows, executor);
  parallel_for(executor, n,
               ScaleRow{A.view(), mass.data(), noise, facts.scale.data(), facts.lower_lengths.data()});
  nodes.update_ghosts(facts.scale.data(), A.width);
  for_each_row(A, SumRow<true>{A.view(), facts.scale.data(), facts.row_sum.data(), facts.radius.data()});
  const Extremes own = parallel_reduce(
      executor, n, JudgeRow{facts.scale.data(), facts.row_sum.data(), facts.radius.data(), mass.data(), n},
      Sum<Extremes>{});
  const Extremes all = communicator.sum(own);
  if (all.rows_after_fault > 0)
    communicator.fail_together([&] {
      if (own.rows_after_fault == 0)
        return;
      require(mass.empty(), "multigrid cannot coarsen this matrix: a coarse level's entries overflow");
      refuse_row(facts, n - own.rows_after_fault, nodes.local_range().first * A.height);
    });
  facts.largest_radius = all.radius;
  facts.softness = all.softness;
  return facts;
}

Buffer<double> sum_rows(const BlockCsr &A)
{
  Buffer<double> sums(A.n_rows(), A.executor());
  for_each_row(A, SumRow<false>{A.view(), nullptr, sums.data(), nullptr});
  return sums;
}

Buffer<double> restrict_mass(const BlockCsr &restriction, const Partitioner &aggregates,
                             const Buffer<double> &mass, const RowFacts &facts)
{
  Buffer<double> coarse_mass(restriction.n_rows(), restriction.executor());
  for_each_row(restriction,
               RestrictMass{restriction.view(), mass.data(), facts.scale.data(), coarse_mass.data()});
  aggregates.compress(VectorOperation::add, coarse_mass.data(), restriction.height);
  return coarse_mass;
}

Buffer<double> l1_scale(const RowFacts &facts, const Partitioner &nodes, int block_size)
{
  Buffer<double> scale(facts.scale.size(), facts.scale.executor());
  parallel_for(scale.executor(), facts.radius.size(),
               entrywise(DivideByRootOfNorm{}, scale.data(), facts.scale.data(), facts.radius.data()));
  nodes.update_ghosts(scale.data(), block_size);
  return scale;
}
} // namespace fela::multigrid
