#include "driver/command/input.h"

#include "io/matrix_market/read.h"

#include <fela/driver/inspection.h>
#include <fela/lac/csr_import.h>

#include <algorithm>

namespace fela::command
{
namespace
{
using Vector = DeviceVector<double>;
using Path = std::filesystem::path;

CsrMatrix<double> read_csr(const Path &path, const Executor &executor, StatusLine &status)
{
  MatrixMarket::Parser parser(path);
  const MatrixMarket::Header &header = parser.header();
  require(header.n_rows == header.n_columns, path.string(), ": cannot solve with a ", header.n_rows, " x ",
          header.n_columns, " matrix: it is not square");
  // A row's start and its entries of b, x and the residual, however few entries the file holds.
  constexpr std::size_t least_bytes_per_row = sizeof(Offset) + 3 * sizeof(double);
  if (header.n_rows > executor.total_memory() / least_bytes_per_row)
    throw OutOfMemory(concatenate(path.string(), ": ", header.n_rows, " rows do not fit into the ",
                                  executor.total_memory() >> 20, " MiB of ", executor.name()));

  const MatrixMarket::Triplets file = MatrixMarket::read(parser, status.reading(path));
  status.show("sorting the entries");
  return import_coordinates(file.n_rows, file.n_columns, file.values.size(), file.rows, file.columns,
                            executor)
      .with_values(Buffer<double>(file.values, executor));
}

/// A single row counts as a column.
std::vector<Vector> read_columns(const Path &path, std::size_t n, const Executor &executor,
                                 StatusLine &status)
{
  MatrixMarket::Parser parser(path);
  const MatrixMarket::Header &header = parser.header();
  const bool is_one_row = header.n_rows == 1 && header.n_columns == n;
  require(is_one_row || (header.n_rows == n && header.n_columns > 0), path.string(), " is ", header.n_rows,
          " x ", header.n_columns, ", but the matrix needs columns of ", n, " entries");
  const std::size_t n_columns = is_one_row ? 1 : header.n_columns;
  const MatrixMarket::Dense file = MatrixMarket::read_dense(parser, status.reading(path));
  std::vector<Vector> columns;
  columns.reserve(n_columns);
  for (std::size_t column = 0; column < n_columns; ++column)
    columns.emplace_back(std::span(file.values).subspan(column * n, n), executor);
  return columns;
}

CUDAWrappers::SparseMatrix<double> borrow(CsrMatrix<double> &csr)
{
  return CUDAWrappers::SparseMatrix<double>(
      {csr.pattern, Buffer<double>::wrap(csr.values.data(), csr.values.size(), csr.executor())});
}
} // namespace

Input::Input(const SolveOptions &options, const Communicator &ranks, StatusLine &status)
    : settings(options.settings)
{
  settings.on_stage = [&status](const std::string &stage) { status.show(stage); };
  if (ranks.size() == 1)
  {
    read(options, default_executor(), status);
    partitioner = std::make_shared<Partitioner>(n_rows());
    return;
  }

  // The whole system need not fit one GPU.
  const Executor host = Executor::host();
  Distribution::AdditionalData layout;
  csr.pattern = std::make_shared<CsrPattern>();
  ranks.fail_together([&] {
    if (ranks.rank() > 0)
      return;
    read(options, host, status);
    layout = choose_layout();
  });
  status.show("sharing out the rows");
  share_out(ranks, layout);
  host.memory_pool().garbage_collect();
}

void Input::read(const SolveOptions &options, const Executor &executor, StatusLine &status)
{
  csr = read_csr(options.file, executor, status);
  if (options.rhs.empty())
    right_hand_sides.emplace_back(n_rows(), executor) = 1;
  else
    right_hand_sides = read_columns(options.rhs, n_rows(), executor, status);
  if (!options.null_space.empty())
    settings.null_space = read_columns(options.null_space, n_rows(), executor, status);
  if (!options.coordinates.empty())
    read_coordinates(options.coordinates, status);
}

/// The number of nodes also gives the block size, unless the user has.
void Input::read_coordinates(const Path &path, StatusLine &status)
{
  MatrixMarket::Parser parser(path);
  const std::size_t n_nodes = parser.header().n_rows, dimension = parser.header().n_columns;
  unsigned &block_size = settings.block_size;
  if (block_size == 0 && n_nodes > 0)
    block_size = n_rows() / n_nodes;
  require((dimension == 2 || dimension == 3) && n_nodes * block_size == n_rows(), path.string(), " is ",
          n_nodes, " x ", dimension, ", which is not a row of 2 or 3 coordinates for each node of the ",
          n_rows(), " unknowns");
  const MatrixMarket::Dense file = MatrixMarket::read_dense(parser, status.reading(path));
  std::vector<double> by_node(file.values.size());
  for (std::size_t i = 0; i < by_node.size(); ++i)
    by_node[i] = file.values[i % dimension * n_nodes + i / dimension];
  settings.coordinates = Vector(by_node, csr.executor());
}

/// A preconditioner that is bound to refuse a row keeps the file's order, so that it names the user's row.
Distribution::AdditionalData Input::choose_layout()
{
  using enum PreconditionerKind;
  const MatrixFacts facts = inspect(borrow(csr), settings.block_size).facts;
  const PreconditionerKind named = settings.preconditioner;
  const bool divides_by_diagonal = named == jacobi || named == chebyshev || named == ic || named == amg;
  return {.block_size = facts.block_size, .keep_order = divides_by_diagonal && facts.zero_diagonals > 0};
}

void Input::share_out(const Communicator &ranks, const Distribution::AdditionalData &layout)
{
  distribution.emplace(*csr.pattern, ranks, layout);
  settings.block_size = ranks.broadcast(layout.block_size);
  const DistributedMatrix<double> A = distribution->scatter(csr);
  csr = {A.local().csr().pattern, A.local().csr().values.clone()};
  partitioner = A.column_partitioner();

  const auto scatter = [&](Vector &v) { v = distribution->scatter(v.to_host()); };
  scatter(settings.coordinates);
  for (std::vector<Vector> *columns : {&right_hand_sides, &settings.null_space})
  {
    columns->resize(ranks.broadcast(columns->size()));
    std::ranges::for_each(*columns, scatter);
  }
}

DistributedMatrix<double> Input::matrix()
{
  return {borrow(csr), partitioner};
}

void Input::write(const Path &path, const std::vector<Vector> &columns) const
{
  std::vector<double> values;
  for (const Vector &column : columns)
  {
    const std::vector<double> whole = distribution ? distribution->gather(column) : column.to_host();
    values.insert(values.end(), whole.begin(), whole.end());
  }
  const Communicator &ranks = partitioner->get_mpi_communicator();
  ranks.fail_together([&] {
    if (ranks.rank() == 0)
      MatrixMarket::write(path, partitioner->size(), columns.size(), values);
  });
}
} // namespace fela::command
