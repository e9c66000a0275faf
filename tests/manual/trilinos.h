#pragma once

// The context of the blocks in a Trilinos program.

#include "manual/context.h"

#include <fela/interop/tpetra.h>

#include <BelosLinearProblem.hpp>
#include <BelosTpetraAdapter.hpp>
#include <Tpetra_Core.hpp>

#include <algorithm>

/// A matrix of some other library.
struct MyMatrix : fela::test::HostMatrix
{
  std::size_t n_columns() const { return HostMatrix::n_columns; }
  std::size_t length(std::size_t row) const { return row_starts[row + 1] - row_starts[row]; }

  void copy_row(std::size_t row, fela::Index *to_columns, double *to_values) const
  {
    std::copy_n(&columns[row_starts[row]], length(row), to_columns);
    std::copy_n(&values[row_starts[row]], length(row), to_values);
  }
};

namespace manual
{
using Teuchos::RCP;
using Teuchos::rcp;

/// The system in Tpetra's types.
struct TpetraSystem : HostSystem
{
  using Map = Tpetra::Map<>;

  TpetraSystem()
  {
    for (auto row = map->getMinGlobalIndex(); row <= map->getMaxGlobalIndex(); ++row)
    {
      for (fela::Offset k = host_matrix.row_starts[row]; k < host_matrix.row_starts[row + 1]; ++k)
      {
        const Map::global_ordinal_type column = host_matrix.columns[k];
        A->insertGlobalValues(row, 1, &host_matrix.values[k], &column);
      }
      b->replaceGlobalValue(row, host_values[row]);
    }
    A->fillComplete();
  }

  const RCP<const Map> map = rcp(new Map(n, 0, Tpetra::getDefaultComm()));
  const RCP<Tpetra::CrsMatrix<double>> A = rcp(new Tpetra::CrsMatrix<double>(map, 27));
  const RCP<Tpetra::Vector<double>> x = rcp(new Tpetra::Vector<double>(map)),
                                    b = rcp(new Tpetra::Vector<double>(map));
};

struct Context : TpetraSystem
{
  void check() const
  {
    Tpetra::Vector<double> residual(*b, Teuchos::Copy);
    A->apply(*x, residual, Teuchos::NO_TRANS, -1, 1);
    EXPECT_LT(residual.norm2(), 1e-7 * b->norm2());
  }
};

namespace trilinos_md::operators_both_ways
{
struct Context : TpetraSystem
{
  using Problem = Belos::LinearProblem<double, Tpetra::MultiVector<double>, Tpetra::Operator<double>>;

  Context() { fela::import_vector(b, *TpetraSystem::b); }
  void check() const { expect_solution(x.gather()); }

  const RCP<Problem> problem = rcp(new Problem(A, TpetraSystem::x, TpetraSystem::b));
  const RCP<const Tpetra::Operator<double>> ifpack2_or_muelu = A; // any definite operator will do
  const fela::ImportedMatrix<double> imported{*A};
  fela::DistributedVector<double> x{imported.matrix().row_partitioner()}, b = x;
  fela::SolverControl control{1000, 1e-9};
};
} // namespace trilinos_md::operators_both_ways

namespace trilinos_md::other_libraries
{
struct Context : HostSystem
{
  void check() const { expect_solution(x); }

  const MyMatrix my_matrix{host_matrix};
  std::vector<double> x = std::vector<double>(n), b = host_values;
};
} // namespace trilinos_md::other_libraries
} // namespace manual
