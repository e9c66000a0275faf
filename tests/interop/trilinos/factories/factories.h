#pragma once

#include <Tpetra_CrsMatrix.hpp>

/// MueLu 13.2's headers are not valid C++20, so its preconditioner is made in a file that is compiled as
/// C++17.
namespace fela::test
{
using TpetraMatrix = Tpetra::CrsMatrix<double>;
using TpetraOperator = Tpetra::Operator<double>;

Teuchos::RCP<TpetraOperator> make_ifpack2_ilu(const Teuchos::RCP<const TpetraMatrix> &A);
Teuchos::RCP<TpetraOperator> make_muelu(const Teuchos::RCP<TpetraMatrix> &A);
} // namespace fela::test
