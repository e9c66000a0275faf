#include "multigrid/hierarchy.h"
#include "multigrid/scaled_cycle.h"

#include <fela/multigrid/amg.h>

#include <cmath>
#include <iomanip>
#include <limits>
#include <ostream>

namespace fela
{
namespace
{
/// The set-up works in double precision. Values that have it already are not copied.
template <typename Number>
Buffer<double> widened(const Number *values, std::size_t n, const Executor &executor)
{
  if constexpr (std::is_same_v<Number, double>)
    return Buffer<double>::wrap(const_cast<double *>(values), n, executor);
  else
    return ValueArray(values, n).to_device<double>(n, executor, "values");
}

template <typename Number>
DeviceVector<double> checked(const DeviceVector<Number> &v, std::size_t n, const Executor &executor,
                             const char *role)
{
  v.require_layout(n, executor, role);
  require(n == 0 || std::isfinite(v.linfty_norm()), role, " has an entry that is not finite");
  return DeviceVector<double>(widened(v.data(), n, executor));
}

template <typename Number>
multigrid::Modes modes_of(const CUDAWrappers::SparseMatrix<Number> &A,
                          const typename PreconditionAMG<Number>::AdditionalData &data)
{
  constexpr std::size_t most_modes = PreconditionAMG<Number>::most_modes;
  require(data.block_size <= most_modes && data.near_null_space.size() <= most_modes,
          "multigrid takes at most ", most_modes, " near-null-space modes and unknowns to a node");
  require(data.block_size > 0 && A.m() % data.block_size == 0, "the block size ", data.block_size,
          " does not divide the ", A.m(), " rows");
  const std::size_t n_nodes = A.m() / data.block_size, n_coordinates = data.coordinates.size();
  require(n_coordinates == 0 || n_coordinates == 2 * n_nodes || n_coordinates == 3 * n_nodes, "there are ",
          n_coordinates, " coordinates for ", n_nodes, " nodes of ", data.block_size,
          " unknowns: each node needs 2 or 3");

  if (data.near_null_space.empty())
    return multigrid::standard_modes(
        A.m(), data.block_size,
        checked(data.coordinates, n_coordinates, A.executor(), "the vector of coordinates"), A.executor());
  std::vector<DeviceVector<double>> modes;
  modes.reserve(data.near_null_space.size());
  for (const auto &mode : data.near_null_space)
    modes.push_back(checked(mode, A.m(), A.executor(), "a near-null-space mode"));
  return multigrid::given_modes(modes);
}

double complexity(const std::vector<AMGStatistics::Level> &levels, std::size_t AMGStatistics::Level::*count)
{
  double total = 0;
  for (const auto &level : levels)
    total += static_cast<double>(level.*count);
  return total > 0 ? total / static_cast<double>(levels.front().*count) : 1;
}
} // namespace

double AMGStatistics::operator_complexity() const
{
  return complexity(levels, &Level::entries);
}
double AMGStatistics::grid_complexity() const
{
  return complexity(levels, &Level::rows);
}

template <typename Number>
struct PreconditionAMG<Number>::State
{
  multigrid::Hierarchy hierarchy;
  multigrid::ScaledCycle scaled_cycle;
  bool symmetric;

  void compute(const Matrix &A)
  {
    if (A.m() > 0)
      hierarchy.compute(
          {hierarchy.pattern(), widened(A.csr().values.data(), A.n_nonzero_elements(), A.executor())});
  }
};

template <typename Number>
PreconditionAMG<Number>::PreconditionAMG() = default;
template <typename Number>
PreconditionAMG<Number>::PreconditionAMG(PreconditionAMG &&) noexcept = default;
template <typename Number>
PreconditionAMG<Number> &PreconditionAMG<Number>::operator=(PreconditionAMG &&) noexcept = default;
template <typename Number>
PreconditionAMG<Number>::~PreconditionAMG() = default;

template <typename Number>
PreconditionAMG<Number>::PreconditionAMG(const Matrix &A, const AdditionalData &data)
{
  initialize(A, data);
}

template <typename Number>
void PreconditionAMG<Number>::initialize(const Matrix &A, const AdditionalData &data)
{
  state.reset(); // two hierarchies may not fit at once
  require(A.m() == A.n(), "multigrid needs a square matrix, not ", A.m(), " x ", A.n());
  const multigrid::Hierarchy::Settings settings{static_cast<int>(data.block_size), data.symmetric,
                                                data.full_precision, std::numeric_limits<Number>::epsilon()};
  auto fresh = std::make_unique<State>(
      State{{A.product_form().layout, modes_of(A, data), settings}, {}, data.symmetric});
  fresh->compute(A);
  fresh->scaled_cycle = {A.m(), A.executor()}; // only now, as the set-up has the higher peak of memory
  state = std::move(fresh);
}

template <typename Number>
void PreconditionAMG<Number>::update(const Matrix &A)
{
  require(have_same_pattern(*initialised().hierarchy.pattern(), *A.csr().pattern),
          "update() needs the pattern that multigrid was set up with: call initialize() for a new one");
  state->compute(A);
}

template <typename Number>
auto PreconditionAMG<Number>::initialised() const -> State &
{
  require(state != nullptr, "the multigrid preconditioner has not been initialised");
  return *state;
}

template <typename Number>
void PreconditionAMG<Number>::apply(Vector &dst, const Vector &src) const
{
  const multigrid::Hierarchy &hierarchy = initialised().hierarchy;
  src.require_layout(m(), hierarchy.pattern()->executor(), "the preconditioned vector");
  dst.require_layout(m(), hierarchy.pattern()->executor(), "the preconditioner's result");
  std::visit(
      [&]<typename Cycle>(const Cycle &cycle) {
        if constexpr (std::is_same_v<Cycle, std::monostate>)
          require(m() == 0, "the multigrid preconditioner cannot be used after a failed update()");
        else
          state->scaled_cycle.apply(cycle, hierarchy.scale, dst.data(), src.data());
      },
      hierarchy.cycle);
}

template <typename Number>
void PreconditionAMG<Number>::require_symmetry() const
{
  require(initialised().symmetric,
          "multigrid for a nonsymmetric matrix has no Tvmult: set one up for the transpose");
}

template <typename Number>
std::size_t PreconditionAMG<Number>::m() const
{
  return state ? state->hierarchy.pattern()->n_rows : 0;
}

template <typename Number>
const AMGStatistics &PreconditionAMG<Number>::statistics() const
{
  return initialised().hierarchy.statistics;
}

template <typename Number>
std::size_t PreconditionAMG<Number>::memory_consumption() const
{
  return state ? state->hierarchy.memory_consumption() + state->scaled_cycle.memory_consumption() : 0;
}

template <typename Number>
void PreconditionAMG<Number>::print(std::ostream &out) const
{
  const AMGStatistics &facts = statistics();
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << "level        rows       entries  prolongation  smoothing\n";
  for (std::size_t depth = 0; const auto &level : facts.levels)
    text << std::setw(5) << depth++ << std::setw(12) << level.rows << std::setw(14) << level.entries
         << std::setw(14) << level.prolongation_entries << std::setw(11)
         << (level.smoothing_steps > 0 ? concatenate(level.smoothing_steps, " + ", level.smoothing_steps)
                                       : "exact")
         << '\n';
  constexpr const char *precisions[] = {"half and single", "single", "double"};
  text << std::fixed << std::setprecision(2) << "operator complexity " << facts.operator_complexity()
       << ", grid complexity " << facts.grid_complexity() << ", "
       << precisions[static_cast<int>(facts.precision)] << " precision, " << 1e-6 * memory_consumption()
       << " MB\n";
  out << text.str();
}

template class PreconditionAMG<float>;
template class PreconditionAMG<double>;
} // namespace fela
