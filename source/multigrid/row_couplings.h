#pragma once

#include "multigrid/row_facts.h"

#include <fela/base/reduction_operators.h>
#include <fela/base/team.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

/// The rules behind strength.h, which its kernels and the host's own loops share.
namespace fela::multigrid
{
inline constexpr float least_strong_share = 0.3F;
inline constexpr float least_kept_share = 0.1F;

/// Above one half, which is exactly the share of a false coupling on a Neumann face of flat cells.
inline constexpr float most_required_share = 0.55F;

/// The couplings of one row, counted as positive where they oppose the diagonal, as in a Laplacian.
struct RowCouplings
{
  float largest = 0;
  float opposing = 0;
  float agreeing = 0;

  FELA_HOST_DEVICE static RowCouplings of(float weight)
  {
    return {std::max(weight, 0.F), std::max(weight, 0.F), std::max(-weight, 0.F)};
  }

  FELA_HOST_DEVICE friend RowCouplings operator+(const RowCouplings &a, const RowCouplings &b)
  {
    return {std::max(a.largest, b.largest), a.opposing + b.opposing, a.agreeing + b.agreeing};
  }

  /// Stretched and high-order cells have couplings of the wrong sign, and with them false ones of the right
  /// sign. The more there are, the more a coupling needs to count.
  FELA_HOST_DEVICE float threshold(float least_share) const
  {
    return largest > 0 ? largest * std::min(float{most_required_share},
                                            std::max(least_share, 2 * agreeing / opposing))
                       : 0;
  }
};

struct MeasureRow
{
  BlockView<const double> A;
  const double *mirrored_values;
  const double *scale;
  const float *radius;
  Index longest_row;
  float *weights;
  float *thresholds;

  FELA_HOST_DEVICE double symmetric_part(const double *entry) const
  {
    return mirrored_values != nullptr ? (*entry + mirrored_values[entry - A.values]) / 2 : *entry;
  }

  FELA_HOST_DEVICE void store_threshold(const Team &team, Index node, const RowCouplings &own) const
  {
    const RowCouplings all = team.reduce(own, Sum<RowCouplings>{});
    if (!team.is_leader())
      return;
    // With convection, couplings of the wrong sign say nothing about the others.
    const float threshold =
        mirrored_values != nullptr ? least_strong_share * all.largest : all.threshold(least_strong_share);
    bool is_coupled = false;
    for (int r = 0; r < A.height; ++r)
      is_coupled |= radius[node * A.height + r] >= RowFacts::least_coupled_radius;
    thresholds[node] =
        is_coupled && A.length(node) <= longest_row ? threshold : std::numeric_limits<float>::infinity();
  }
};

struct FilterOperands
{
  BlockView<const double> A;
  const double *scale;
  const float *radius;
  std::uint8_t *keeps;

  /// Only the row's own diagonal scales here: across a jump, the soft side must follow the stiff one.
  FELA_HOST_DEVICE double row_factor(Index row) const { return -scale[row] * std::abs(scale[row]); }

  /// Always positive.
  FELA_HOST_DEVICE float least_kept_weight(Index row, const RowCouplings &couplings) const
  {
    using Limits = std::numeric_limits<float>;
    return radius[row] >= RowFacts::least_coupled_radius
               ? std::max(couplings.threshold(least_kept_share), Limits::min())
               : Limits::infinity();
  }
};

/// For a scalar matrix with a constant mode.
/// @{
void measure_rows_on_host(const CsrPattern &pattern, const MeasureRow &operands);
void filter_rows_on_host(const CsrPattern &pattern, const FilterOperands &operands);
/// @}
} // namespace fela::multigrid
