#include "multigrid/hierarchy.h"
#include "multigrid/scaled_cycle.h"

#include <fela/multigrid/amg.h>

#include <array>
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
void check_vector(const DeviceVector<Number> &v, std::size_t n, const Executor &executor, const char *role)
{
  v.require_layout(n, executor, role);
  require(n == 0 || std::isfinite(v.linfty_norm()), role, " has an entry that is not finite");
}

/// Checks a rank's part of the data, and returns the number of coordinates that it has for each node.
template <typename Data>
int check_own_data(const Data &data, std::size_t n_rows, const Partitioner &unknowns)
{
  constexpr std::size_t most_modes = PreconditionAMG<>::most_modes;
  const std::string where = multigrid::is_distributed(unknowns)
                                ? concatenate(" on rank ", unknowns.get_mpi_communicator().rank())
                                : "";
  require(n_rows == unknowns.locally_owned_size(), "multigrid needs a square matrix, not ", n_rows, " x ",
          unknowns.locally_owned_size(), where);
  require(data.block_size <= most_modes && data.near_null_space.size() <= most_modes,
          "multigrid takes at most ", most_modes, " near-null-space modes and unknowns to a node");
  require(data.block_size > 0 && n_rows % data.block_size == 0, "the block size ", data.block_size,
          " does not divide the ", n_rows, " rows", where);
  const std::size_t n_nodes = n_rows / data.block_size, n_coordinates = data.coordinates.size();
  require(n_coordinates == 0 || n_coordinates == 2 * n_nodes || n_coordinates == 3 * n_nodes, "there are ",
          n_coordinates, " coordinates for ", n_nodes, " nodes of ", data.block_size, " unknowns", where,
          ": each node needs 2 or 3");
  if (data.near_null_space.empty())
    check_vector(data.coordinates, n_coordinates, unknowns.executor(), "the vector of coordinates");
  for (const auto &mode : data.near_null_space)
    check_vector(mode, n_rows, unknowns.executor(), "a near-null-space mode");
  return n_coordinates == 0 ? 0 : static_cast<int>(n_coordinates / n_nodes);
}

/// Throws on all ranks unless their data fit the matrix and each other. Returns the coordinates for each
/// node.
template <typename Data>
int check_data(const Data &data, std::size_t n_rows, const Partitioner &unknowns)
{
  const Communicator &communicator = unknowns.get_mpi_communicator();
  int own_dimension = 0;
  communicator.fail_together([&] { own_dimension = check_own_data(data, n_rows, unknowns); });
  const int dimension = communicator.max(own_dimension);
  const std::array<std::size_t, 5> choices{data.block_size, data.near_null_space.size(), data.symmetric,
                                           data.full_precision,
                                           static_cast<std::size_t>(n_rows > 0 ? own_dimension : dimension)};
  communicator.require(choices == communicator.broadcast(choices), "the multigrid settings of rank ",
                       communicator.rank(),
                       " differ from those of rank 0: all need the same block size, symmetry, precision, and "
                       "number of modes and of coordinates to a node");
  return dimension;
}

template <typename Data>
multigrid::Modes modes_of(const Data &data, const Partitioner &nodes, int dimension)
{
  const auto in_double = [&](const auto &v) { return widened(v.data(), v.size(), nodes.executor()); };
  if (data.near_null_space.empty())
    return multigrid::standard_modes(nodes, data.block_size, in_double(data.coordinates), dimension);
  std::vector<Buffer<double>> modes;
  modes.reserve(data.near_null_space.size());
  for (const auto &mode : data.near_null_space)
    modes.push_back(in_double(mode));
  return multigrid::given_modes(modes, nodes.executor());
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
  multigrid::OwnedRows given;
  multigrid::Hierarchy hierarchy;
  multigrid::ScaledCycle scaled_cycle;
  bool symmetric;

  void compute(const Matrix &rows)
  {
    if (given.columns->size() > 0)
      hierarchy.compute(widened(rows.csr().values.data(), rows.n_nonzero_elements(), rows.executor()));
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
PreconditionAMG<Number>::PreconditionAMG(const DistributedMatrix<Number> &A, const AdditionalData &data)
{
  initialize(A, data);
}

template <typename Number>
void PreconditionAMG<Number>::initialize(const Matrix &A, const AdditionalData &data)
{
  set_up(A, std::make_shared<Partitioner>(A.n(), A.executor()), data);
}

template <typename Number>
void PreconditionAMG<Number>::initialize(const DistributedMatrix<Number> &A, const AdditionalData &data)
{
  set_up(A.local(), A.column_partitioner(), data);
}

template <typename Number>
void PreconditionAMG<Number>::set_up(const Matrix &rows, const std::shared_ptr<const Partitioner> &columns,
                                     const AdditionalData &data)
{
  state.reset(); // two hierarchies may not fit at once
  const int dimension = check_data(data, rows.m(), *columns);
  const multigrid::Hierarchy::Settings settings{static_cast<int>(data.block_size), data.symmetric,
                                                data.full_precision, std::numeric_limits<Number>::epsilon()};
  const multigrid::OwnedRows given{rows.csr().pattern, columns};
  const auto [pattern, nodes] = multigrid::with_whole_ghost_nodes(given, settings.block_size);
  const auto layout =
      pattern == given.pattern ? rows.product_form().layout : std::make_shared<ProductLayout>(pattern);
  auto fresh = std::make_unique<State>(
      State{given, {layout, nodes, modes_of(data, *nodes, dimension), settings}, {}, data.symmetric});
  fresh->compute(rows);
  // Only now, as the set-up has the higher peak of memory.
  fresh->scaled_cycle = {rows.m(), rows.executor(), columns->get_mpi_communicator()};
  state = std::move(fresh);
}

template <typename Number>
void PreconditionAMG<Number>::update(const Matrix &A)
{
  recompute(A, Partitioner(A.n(), A.executor()));
}

template <typename Number>
void PreconditionAMG<Number>::update(const DistributedMatrix<Number> &A)
{
  recompute(A.local(), *A.column_partitioner());
}

template <typename Number>
void PreconditionAMG<Number>::recompute(const Matrix &rows, const Partitioner &columns)
{
  const multigrid::OwnedRows &given = initialised().given;
  given.columns->get_mpi_communicator().require(
      given.columns->is_compatible(columns) && have_same_pattern(*given.pattern, *rows.csr().pattern),
      "update() needs the pattern that multigrid was set up with: call initialize() for a new one");
  state->compute(rows);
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
  const CsrPattern &rows = *state->given.pattern;
  src.require_layout(rows.n_rows, rows.executor(), "the preconditioned vector");
  dst.require_layout(rows.n_rows, rows.executor(), "the preconditioner's result");
  std::visit(
      [&]<typename Cycle>(const Cycle &cycle) {
        if constexpr (std::is_same_v<Cycle, std::monostate>)
          require(m() == 0, "the multigrid preconditioner cannot be used after a failed update()");
        else
          state->scaled_cycle.apply(cycle, hierarchy.scale(), dst.data(), src.data());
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
  return state ? state->given.columns->size() : 0;
}

template <typename Number>
const Partitioner &PreconditionAMG<Number>::owners() const
{
  return *initialised().given.columns;
}

template <typename Number>
Communicator PreconditionAMG<Number>::get_mpi_communicator() const
{
  return state ? state->given.columns->get_mpi_communicator() : Communicator();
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
  const bool shows_ranks = get_mpi_communicator().size() > 1;
  text << "level        rows       entries  prolongation  smoothing" << (shows_ranks ? "  ranks\n" : "\n");
  for (std::size_t depth = 0; const auto &level : facts.levels)
  {
    text << std::setw(5) << depth++ << std::setw(12) << level.rows << std::setw(14) << level.entries
         << std::setw(14) << level.prolongation_entries << std::setw(11)
         << (level.smoothing_steps > 0 ? concatenate(level.smoothing_steps, " + ", level.smoothing_steps)
                                       : "exact");
    if (shows_ranks)
      text << std::setw(7) << level.ranks;
    text << '\n';
  }
  constexpr const char *precisions[] = {"half and single", "single", "double"};
  text << std::fixed << std::setprecision(2) << "operator complexity " << facts.operator_complexity()
       << ", grid complexity " << facts.grid_complexity() << ", "
       << precisions[static_cast<int>(facts.precision)] << " precision, " << 1e-6 * memory_consumption()
       << (shows_ranks ? " MB on this rank\n" : " MB\n");
  out << text.str();
}

template class PreconditionAMG<float>;
template class PreconditionAMG<double>;
} // namespace fela
