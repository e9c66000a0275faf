#pragma once

#include "matrix_free/coefficients.h"
#include "matrix_free/slot_traffic.h"

#include <optional>

namespace fela::matrix_free
{
/// A physics on a space, with the geometry, coefficients and work arrays that its kernels use.
template <typename Number>
class CellOperator
{
public:
  using Target = typename SlotTraffic<Number>::Target;

  /// Throws InvalidInput if they do not fit.
  CellOperator(std::shared_ptr<const Space> cells, const Physics &given);

  /// The same physics on another rule, a lower degree or the parent cells.
  CellOperator<float> rediscretised(std::shared_ptr<const Space> other) const;

  /// Queues the integrals of `operand`, and their sums.
  void integrate(const Operand<Number> &operand, const Target &target) const;

  /// The product with the matrix whose constrained rows hold `tie_diagonal`.
  void multiply(Number *y, const Number *x, const multigrid::Combination<Number> &combination,
                const Number *row_scale = nullptr) const
  {
    integrate(traffic.read(x), {y, x, combination, row_scale, tie_diagonal.data()});
  }

  void sample(const Samples<Number> &samples) const { kernels().sample(data(), samples); }
  std::size_t memory_consumption() const;

  std::shared_ptr<const Space> space;
  std::shared_ptr<const CompiledPhysics> physics;
  SlotTraffic<Number> traffic;
  Buffer<Number> tie_diagonal;
  /// Kept by an operator that needed it for `tie_diagonal`, since most preconditioners ask for it next.
  std::optional<Buffer<Number>> known_diagonal;

private:
  template <typename>
  friend class CellOperator;

  CellOperator(std::shared_ptr<const Space> cells, std::shared_ptr<const CompiledPhysics> compiled);
  void add_coefficient(StoredCoefficient<Number> coefficient);
  const Kernels<Number> &kernels() const { return std::get<Kernels<Number>>(physics->kernels); }
  CellData<Number> data() const;

  const typename Kernels<Number>::CellLoop *cell_loop;
  Buffer<Number> geometry;
  std::vector<StoredCoefficient<Number>> coefficients;
  std::vector<CoefficientView<Number>> coefficient_views;
};
} // namespace fela::matrix_free
