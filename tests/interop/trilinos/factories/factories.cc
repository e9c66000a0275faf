#include "factories.h"

#include <Ifpack2_Factory.hpp>
#include <MueLu_CreateTpetraPreconditioner.hpp>

namespace fela::test
{
Teuchos::RCP<TpetraOperator> make_ifpack2_ilu(const Teuchos::RCP<const TpetraMatrix> &A)
{
  const auto ilu = Ifpack2::Factory::create<Tpetra::RowMatrix<double>>("RILUK", A);
  ilu->initialize();
  ilu->compute();
  return ilu;
}

Teuchos::RCP<TpetraOperator> make_muelu(const Teuchos::RCP<TpetraMatrix> &A)
{
  Teuchos::ParameterList parameters;
  parameters.set("verbosity", "none").set("coarse: max size", 30);
  return MueLu::CreateTpetraPreconditioner(Teuchos::RCP<TpetraOperator>(A), parameters);
}
} // namespace fela::test
