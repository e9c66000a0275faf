#include "lac/csr_checks.h"
#include "lac/distributed/matrix_storage.h"

#include <algorithm>

// Making and changing a matrix. Whatever needs kernels is in matrix_products.cu.

namespace fela::LinearAlgebra::distributed
{
namespace
{
void require_fit(const Partitioner &partitioner, std::size_t n, const Executor &executor, const char *role)
{
  require(n == partitioner.n_local_indices(), "the matrix of rank ",
          partitioner.get_mpi_communicator().rank(), " has ", n, ' ', role, ", but their partitioner has ",
          partitioner.n_local_indices(), " local indices");
  require_same_executor(executor, partitioner.executor());
}
} // namespace

template <typename Number>
SparseMatrix<Number>::SparseMatrix(Local rows, std::shared_ptr<const Partitioner> columns)
    : storage(std::make_shared<Storage>())
{
  require(columns != nullptr, "the partitioner is a null pointer");
  const Communicator &communicator = columns->get_mpi_communicator();
  communicator.fail_together([&] {
    require_fit(*columns, rows.n(), rows.executor(), "columns");
    storage->boundary_rows = rows_reaching_beyond(*rows.csr().pattern, columns->locally_owned_size());
  });
  storage->rows =
      communicator.all(rows.m() == columns->locally_owned_size())
          ? columns
          : std::make_shared<Partitioner>(rows.m(), std::vector<size_type>(), communicator, rows.executor());
  storage->n_entries = communicator.sum<size_type>(rows.n_nonzero_elements());
  storage->local = std::move(rows);
  storage->columns = std::move(columns);
}

template <typename Number>
SparseMatrix<Number>::SparseMatrix(std::size_t n_owned_rows, const IndexArray &row_starts,
                                   const IndexArray &global_columns, const ValueArray &values,
                                   const Communicator &communicator, const Executor &executor)
{
  if (communicator.size() == 1)
  {
    *this = {Local(n_owned_rows, n_owned_rows, row_starts, global_columns, values, executor),
             std::make_shared<Partitioner>(n_owned_rows, std::vector<size_type>(), communicator, executor)};
    return;
  }
  Buffer<Offset> starts, global;
  communicator.fail_together([&] {
    fela::internal::check_shape(n_owned_rows, n_owned_rows);
    starts = row_starts.to_device<Offset>(n_owned_rows + 1, executor, "row starts");
    global = global_columns.to_device<Offset>(fela::internal::check_row_starts(starts, global_columns.size),
                                              executor, "column indices");
  });
  LocalIndices columns(std::exchange(global, {}), n_owned_rows, communicator, "column index");
  Local rows;
  communicator.fail_together([&] {
    const auto pattern = std::make_shared<CsrPattern>(CsrPattern{
        n_owned_rows, columns.partitioner->n_local_indices(), std::move(starts), std::move(columns.indices)});
    rows = Local({pattern, values.to_device<Number>(pattern->n_entries(), executor, "values")});
  });
  *this = {std::move(rows), columns.partitioner};
}

template <typename Number>
SparseMatrix<Number> SparseMatrix<Number>::from_subdomain(CsrMatrix<Number> subdomain,
                                                          const Partitioner &rows,
                                                          std::shared_ptr<const Partitioner> columns)
{
  require(columns != nullptr, "the partitioner is a null pointer");
  const Communicator &communicator = rows.get_mpi_communicator();
  if (communicator.size() == 1)
    return {Local(std::move(subdomain)), std::move(columns)};

  MappedPattern sorted;
  communicator.fail_together([&] {
    sorted = import_pattern(std::move(subdomain.pattern));
    require_fit(rows, sorted.pattern->n_rows, sorted.pattern->executor(), "rows");
    require_fit(*columns, sorted.pattern->n_columns, sorted.pattern->executor(), "columns");
    ValueArray(subdomain.values).require_size(sorted.map.n_given(*sorted.pattern), "values");
  });
  return added_up(std::move(sorted), std::move(subdomain.values), rows, *columns);
}

template <typename Number>
SparseMatrix<Number> SparseMatrix<Number>::added_up(MappedPattern subdomain, Buffer<Number> given,
                                                    const Partitioner &rows, const Partitioner &columns)
{
  fela::internal::SubdomainSum sum(subdomain.pattern, rows, columns);
  Buffer<Number> values(sum.pattern->n_entries(), sum.pattern->executor());
  sum.add_up(values, subdomain.with_values(std::move(given)).values.const_data());
  SparseMatrix matrix(Local({sum.pattern, std::move(values)}), sum.columns);
  matrix.storage->to_subdomain = std::move(subdomain.map);
  matrix.storage->sum = std::move(sum);
  return matrix;
}

template <typename Number>
SparseMatrix<Number> SparseMatrix<Number>::from_triplets(std::size_t n_owned_rows, const IndexArray &rows,
                                                         const IndexArray &columns, const ValueArray &values,
                                                         const Communicator &communicator,
                                                         const Executor &executor)
{
  const auto n = rows.size ? rows.size : columns.size ? columns.size : values.size;
  Buffer<Offset> global_rows, global_columns;
  Buffer<Number> given;
  communicator.fail_together([&] {
    require(n.has_value(), "three plain pointers do not say how many triplets there are: pass a std::span");
    global_rows = rows.to_device<Offset>(*n, executor, "row indices");
    global_columns = columns.to_device<Offset>(*n, executor, "column indices");
    given = values.to_device<Number>(*n, executor, "values");
  });
  const LocalIndices i(std::exchange(global_rows, {}), n_owned_rows, communicator, "row index");
  const LocalIndices j(std::exchange(global_columns, {}), n_owned_rows, communicator, "column index");
  if (communicator.size() == 1)
    return {Local::from_triplets(n_owned_rows, n_owned_rows, i.indices, j.indices, given, executor),
            j.partitioner};
  return added_up(import_coordinates(i.partitioner->n_local_indices(), j.partitioner->n_local_indices(), *n,
                                     i.indices, j.indices, executor),
                  std::move(given), *i.partitioner, *j.partitioner);
}

template <typename Number>
auto SparseMatrix<Number>::stored() const -> Storage &
{
  require(storage != nullptr, "the matrix has not been initialised, or has been moved from");
  return *storage;
}

template <typename Number>
SparseMatrix<Number> SparseMatrix<Number>::share() const
{
  SparseMatrix handle;
  handle.storage = storage;
  return handle;
}

template <typename Number>
void SparseMatrix<Number>::update_values(const ValueArray &values)
{
  Storage &s = stored();
  if (!s.sum)
    return get_mpi_communicator().fail_together([&] { s.local.update_values(values); });
  Buffer<Number> given;
  get_mpi_communicator().fail_together(
      [&] { given = values.to_device<Number>(n_given(), executor(), "values"); });
  update_values(given);
}

template <typename Number>
void SparseMatrix<Number>::update_values(const Buffer<Number> &values)
{
  Storage &s = stored();
  if (!s.sum)
    return update_values(ValueArray(values));
  get_mpi_communicator().fail_together([&] {
    DeviceVector<Number>::wrap(const_cast<Number *>(values.data()), values.size(), values.executor())
        .require_layout(n_given(), executor(), "the array of values");
  });
  Buffer<Number> sorted;
  if (!s.to_subdomain.is_identity())
  {
    sorted = Buffer<Number>(s.sum->n_subdomain_entries(), executor());
    s.to_subdomain.gather(sorted, values.data());
  }
  modify_values(
      [&](Buffer<Number> &sums) { s.sum->add_up(sums, sorted.empty() ? values.data() : sorted.data()); });
}

template <typename Number>
std::size_t SparseMatrix<Number>::n_given() const
{
  const Storage &s = stored();
  return s.to_subdomain.is_identity() ? s.sum->n_subdomain_entries() : s.to_subdomain.sources.size();
}

template <typename Number>
void SparseMatrix<Number>::modify_values(FunctionRef<void(Buffer<Number> &)> modify)
{
  stored().local.modify_values(modify);
}

template <typename Number>
SparseMatrix<Number> &SparseMatrix<Number>::operator*=(Number factor)
{
  stored().local *= factor;
  return *this;
}

template <typename Number>
SparseMatrix<Number> &SparseMatrix<Number>::operator/=(Number divisor)
{
  stored().local /= divisor;
  return *this;
}

template <typename Number>
auto SparseMatrix<Number>::n_nonzero_elements() const -> size_type
{
  return storage ? storage->n_entries : 0;
}

template <typename Number>
auto SparseMatrix<Number>::local() const -> const Local &
{
  return stored().local;
}

template <typename Number>
const std::shared_ptr<const Partitioner> &SparseMatrix<Number>::row_partitioner() const
{
  return stored().rows;
}

template <typename Number>
const std::shared_ptr<const Partitioner> &SparseMatrix<Number>::column_partitioner() const
{
  return stored().columns;
}

template <typename Number>
std::size_t SparseMatrix<Number>::memory_consumption() const
{
  if (!storage)
    return 0;
  const Storage &s = *storage;
  return s.local.memory_consumption() + s.boundary_rows.bytes() + s.to_subdomain.bytes() +
         (s.sum ? s.sum->bytes() : 0);
}

template <typename Number>
Number SparseMatrix<Number>::linfty_norm() const
{
  return get_mpi_communicator().max(local().linfty_norm());
}

template <typename Number>
Number SparseMatrix<Number>::frobenius_norm() const
{
  return get_mpi_communicator().sum(Squares::of(local().frobenius_norm())).root();
}

template <typename Number>
DeviceVector<Number> SparseMatrix<Number>::owned_diagonal() const
{
  require_square();
  return local().diagonal();
}

template <typename Number>
void SparseMatrix<Number>::require_square() const
{
  require(m() == n(), "a ", m(), " x ", n(), " matrix is not square");
  require(row_partitioner() == column_partitioner(), "each rank must own as many columns as rows");
}

template class SparseMatrix<float>;
template class SparseMatrix<double>;
} // namespace fela::LinearAlgebra::distributed
