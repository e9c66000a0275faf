#include "base/selection.h"
#include "matrix_free/assembled_level.h"
#include "matrix_free/diagonal.h"
#include "matrix_free/transfer.h"
#include "multigrid/scaled_cycle.h"

#include <fela/matrix_free/multigrid.h>
#include <fela/preconditioners/chebyshev.h>
#include <fela/solvers/eigenvalue_estimate.h>

#include <cmath>
#include <deque>
#include <iomanip>

namespace fela
{
namespace matrix_free
{
namespace
{
using Vector = DeviceVector<float>;

/// Smoothing damps the eigenvalues down to this fraction of the largest.
constexpr double smoothed_fraction = 1. / 12;

class LevelMatrix : public multigrid::LevelOperator<float>
{
public:
  explicit LevelMatrix(const ScaledLevel &scaled) : level(scaled) {}

  void apply(float *y, const float *x, const multigrid::Combination<float> &combination) const override
  {
    level.A.multiply(y, x, combination, level.inverse_diagonal.data());
  }

  std::size_t memory_consumption() const override { return level.inverse_diagonal.bytes(); }

  /// For estimate_spectrum(), without the scaling.
  void vmult(Vector &dst, const Vector &src) const { level.A.multiply(dst.data(), src.data(), {}); }

private:
  const ScaledLevel &level;
};

/// Algebraic multigrid. Where it costs little beside the finer levels, a few Chebyshev steps around it keep
/// it from being what limits the cycle.
class CoarseSolver : public multigrid::LevelOperator<float>
{
public:
  CoarseSolver(const CellOperator<float> &A, bool is_small)
      : matrix(assemble(A)), amg(matrix, describe_for_amg(*A.space)), n_owned(A.space->slots->n_owned())
  {
    if (is_small && amg.statistics().levels.size() > 1)
    {
      const Vector model(n_owned, matrix.executor());
      constexpr unsigned degree = 3;
      constexpr double smoothing_range = 6;
      steps.emplace(ChebyshevSettings(degree, smoothing_range))
          .eigenvalues({matrix, model}, {amg, model}, model);
    }
  }

  void apply(float *y, const float *x, const multigrid::Combination<float> & /*plain*/) const override
  {
    Vector dst = Vector::wrap(y, n_owned, matrix.executor());
    const Vector src = Vector::wrap(const_cast<float *>(x), n_owned, matrix.executor());
    if (!steps)
      return amg.vmult(dst, src);
    steps->run({matrix, src}, {amg, src}, dst, src, true);
  }

  std::size_t memory_consumption() const override
  {
    return matrix.memory_consumption() + amg.memory_consumption();
  }

private:
  DistributedMatrix<float> matrix;
  PreconditionAMG<float> amg;
  std::size_t n_owned;
  mutable std::optional<internal::ChebyshevIteration<float>> steps;
};

struct IsUnusable
{
  const float *diagonal;
  FELA_HOST_DEVICE bool operator()(std::size_t row) const
  {
    return !(diagonal[row] > 1e-35F && diagonal[row] < 1e35F);
  }
};

/// Makes a ScaledLevel's factors of the diagonal. The last level is solved as it is.
struct ChooseScale
{
  bool is_last;
  FELA_HOST_DEVICE void operator()(float &diagonal) const { diagonal = is_last ? 1 : 1 / diagonal; }
};

/// Jacobi preconditioning by an inverse diagonal that is there already.
struct Pointwise
{
  const Vector &factors;
  const Vector &pointwise_factors() const { return factors; }
  void vmult(Vector &dst, const Vector &src) const { internal::multiply_entries(dst, factors, src); }
};

void require_positive(const Buffer<float> &diagonal, const SlotMap &map, std::size_t depth)
{
  map.ranks().fail_together([&] {
    const Buffer<Index> rows =
        internal::positions_where(map.executor(), map.n_owned(), IsUnusable{diagonal.data()});
    if (!rows.empty())
      throw InvalidInput(concatenate("multigrid needs a diagonal between 1e-35 and 1e35, but row ",
                                     map.partitioner->local_to_global(rows.read()), " of level ", depth,
                                     " has ", diagonal.read(rows.read())));
  });
}

void add_smoother(multigrid::Level<float> &level, ScaledLevel &scaled, unsigned degree)
{
  const SlotMap &map = *scaled.A.space->slots;

  auto matrix = std::make_unique<LevelMatrix>(scaled);
  const Vector factors = Vector::wrap(scaled.inverse_diagonal.data(), map.n_owned(), map.executor());
  const Pointwise jacobi{factors};
  OperatorRef<float> unscaled(*matrix, factors);
  unscaled.communicator = map.ranks();
  const double upper = internal::estimate_spectrum(unscaled, {jacobi, factors}, factors, 0).upper_bound();
  level.weights = multigrid::chebyshev_weights(static_cast<int>(degree), smoothed_fraction * upper, upper);
  level.matrix = std::move(matrix);
}

/// The operator's own rule serves if float kernels are sure to exist for it.
std::shared_ptr<const Space> finest_space(const std::shared_ptr<const Space> &space)
{
  if (space->shapes.n_points() == space->shapes.n_nodes())
    return space;
  auto reduced = std::make_shared<Space>(*space);
  reduced->shapes = Shapes(space->shapes.nodes, QGauss({CellKind::line}, space->degree() + 1),
                           space->geometry->reference_side());
  return reduced;
}
} // namespace

struct Hierarchy
{
  Hierarchy(CellOperator<float> finest, const MultigridData &data) : ranks(finest.space->slots->ranks())
  {
    require(data.smoothing_degree >= 1 && data.smoothing_degree <= 8,
            "the smoothing degree is from 1 to 8, not ", data.smoothing_degree);
    std::vector<multigrid::Level<float>> levels;
    levels.push_back(add_level(std::move(finest), data));
    while (levels.back().inverse == nullptr)
    {
      const ScaledLevel &fine = scaled.back();
      const Coarsening coarsening(*fine.A.space);
      multigrid::Level<float> coarse = add_level(fine.A.rediscretised(coarsening.space), data);
      add_transfers(levels.back(), fine, scaled.back(), coarsening);
      levels.push_back(std::move(coarse));
    }

    const Space &space = *scaled.front().A.space;
    cycle.emplace(std::move(levels), space.executor());
    scaled_cycle = {space.slots->n_owned(), space.executor(), ranks};
  }

  /// Keeps an operator below those so far. Returns its level, with a smoother or, if it is the last, a
  /// solver.
  multigrid::Level<float> add_level(CellOperator<float> A, const MultigridData &data)
  {
    const Space &space = *A.space;
    const types::global_dof_index n_dofs = space.slots->partitioner->size();
    const bool is_last =
        space.degree() == 1 && (ranks.min(space.n_refinements) == 0 || n_dofs <= data.coarse_size);

    Buffer<float> factors = complete_with_diagonal(A);
    A.known_diagonal.reset();
    require_positive(factors, *space.slots, scaled.size());
    parallel_for(space.executor(), factors.size(), entrywise(ChooseScale{is_last}, factors.data()));
    scaled.push_back({std::move(A), std::move(factors)});
    facts.push_back({space.degree(), ranks.sum<types::global_dof_index>(space.n_cells()), n_dofs});

    multigrid::Level<float> level;
    level.size = space.slots->n_owned();
    if (is_last)
      level.inverse = std::make_unique<CoarseSolver>(scaled.back().A, 10 * n_dofs < facts.front().n_dofs);
    else
      add_smoother(level, scaled.back(), data.smoothing_degree);
    return level;
  }

  Communicator ranks;
  std::deque<ScaledLevel> scaled; // the cycle refers to them, and a deque does not move them
  std::vector<LevelFacts> facts;
  std::optional<multigrid::Cycle<float>> cycle;
  multigrid::ScaledCycle scaled_cycle;
};
} // namespace matrix_free

template <typename Number>
PreconditionMG<Number>::PreconditionMG() = default;
template <typename Number>
PreconditionMG<Number>::PreconditionMG(PreconditionMG &&) noexcept = default;
template <typename Number>
PreconditionMG<Number> &PreconditionMG<Number>::operator=(PreconditionMG &&) noexcept = default;
template <typename Number>
PreconditionMG<Number>::~PreconditionMG() = default;

template <typename Number>
PreconditionMG<Number>::PreconditionMG(const MatrixFreeOperator<Number> &A, const AdditionalData &data)
{
  initialize(A, data);
}

template <typename Number>
void PreconditionMG<Number>::initialize(const MatrixFreeOperator<Number> &A, const AdditionalData &data)
{
  hierarchy.reset(); // two may not fit at once
  hierarchy = std::make_unique<matrix_free::Hierarchy>(
      A.cells().rediscretised(matrix_free::finest_space(A.cells().space)), data);
}

template <typename Number>
matrix_free::Hierarchy &PreconditionMG<Number>::initialised() const
{
  require(hierarchy != nullptr, "the multigrid preconditioner has not been initialised");
  return *hierarchy;
}

template <typename Number>
void PreconditionMG<Number>::apply(DeviceVector<Number> &dst, const DeviceVector<Number> &src) const
{
  const matrix_free::ScaledLevel &finest = initialised().scaled.front();
  finest.A.space->require_owned(src, "the preconditioned vector");
  finest.A.space->require_owned(dst, "the preconditioner's result");
  hierarchy->scaled_cycle.apply_to_scaled_rows(*hierarchy->cycle, finest.inverse_diagonal, dst.data(),
                                               src.data());
}

template <typename Number>
const std::vector<matrix_free::LevelFacts> &PreconditionMG<Number>::levels() const
{
  return initialised().facts;
}

template <typename Number>
const Partitioner &PreconditionMG<Number>::owners() const
{
  return *initialised().scaled.front().A.space->slots->partitioner;
}

template <typename Number>
bool PreconditionMG<Number>::is_replayable() const
{
  return initialised().ranks.size() == 1;
}

template <typename Number>
std::size_t PreconditionMG<Number>::memory_consumption() const
{
  std::size_t bytes =
      initialised().cycle->memory_consumption() + hierarchy->scaled_cycle.memory_consumption();
  for (const matrix_free::ScaledLevel &level : hierarchy->scaled)
    bytes += level.A.memory_consumption() +
             (&level == &hierarchy->scaled.front() ? 0 : level.A.space->slots->memory_consumption());
  return bytes;
}

template <typename Number>
void PreconditionMG<Number>::print(std::ostream &out) const
{
  out << "level  degree       cells    unknowns\n";
  for (int depth = 0; const matrix_free::LevelFacts &level : levels())
    out << concatenate(std::setw(5), depth++, std::setw(8), level.degree, std::setw(12), level.n_cells,
                       std::setw(12), level.n_dofs, &level == &levels().back() ? "  assembled\n" : "\n");
}

template class PreconditionMG<float>;
template class PreconditionMG<double>;
} // namespace fela
