#include "performance/host_peers/peer.h"

#include <AztecOO.h>
#include <Epetra_CrsMatrix.h>
#include <Epetra_Map.h>
#include <Epetra_MpiComm.h>
#include <Epetra_Vector.h>
#include <ml_MultiLevelPreconditioner.h>

#include <map>
#include <memory>

namespace fela::benchmark
{
namespace
{
const std::map<std::string, int> krylov_methods{
    {"cg", AZ_cg}, {"bicgstab", AZ_bicgstab}, {"gmres", AZ_gmres}};

class Ml
{
public:
  explicit Ml(const OwnedSystem &system)
      : block_size(system.block_size),
        rows(system.n_rows, system.n_owned(), 0, Epetra_MpiComm(MPI_COMM_WORLD)), A(Copy, rows, 0), x(rows),
        b(Copy, rows, const_cast<double *>(system.b.data())),
        modes(block_size == 3 ? system.rigid_body_modes() : std::vector<double>())
  {
    for (int row = 0; row < system.n_owned(); ++row)
    {
      const int start = system.row_starts[row];
      A.InsertGlobalValues(system.first_row + row, system.row_starts[row + 1] - start, &system.values[start],
                           &system.columns[start]);
    }
    A.FillComplete();
  }

  int run(const nlohmann::json &settings, const std::function<void()> &stop_clock)
  {
    ML_Epetra::MultiLevelPreconditioner multigrid(A, make_list(settings.at("options")));
    stop_clock();
    x.PutScalar(0);
    AztecOO solver(&A, &x, &b);
    solver.SetPrecOperator(&multigrid);
    solver.SetAztecOption(AZ_solver, krylov_methods.at(settings.at("krylov")));
    solver.SetAztecOption(AZ_conv, AZ_rhs);
    solver.SetAztecOption(AZ_output, AZ_none);
    solver.Iterate(most_peer_steps, peer_tolerance);
    stop_clock();
    return solver.NumIters();
  }

  std::vector<double> solution() const { return {x.Values(), x.Values() + x.MyLength()}; }

private:
  Teuchos::ParameterList make_list(const nlohmann::json &options)
  {
    Teuchos::ParameterList list;
    ML_Epetra::SetDefaults(options.value("default values", "SA"), list);
    list.set("ML output", 0);
    if (!modes.empty())
      list.set("PDE equations", block_size)
          .set("null space: type", "pre-computed")
          .set("null space: dimension", 6)
          .set("null space: vectors", modes.data());
    for (const auto &[name, value] : options.items())
      if (value.is_string())
        list.set(name, value.get<std::string>());
      else if (value.is_boolean())
        list.set(name, value.get<bool>());
      else if (value.is_number_integer())
        list.set(name, value.get<int>());
      else
        list.set(name, value.get<double>());
    return list;
  }

  int block_size;
  Epetra_Map rows;
  Epetra_CrsMatrix A;
  Epetra_Vector x, b;
  std::vector<double> modes;
};
} // namespace

Peer make_ml(const OwnedSystem &system, const nlohmann::json &settings)
{
  const auto ml = std::make_shared<Ml>(system);
  return {[=](const std::function<void()> &stop_clock) { return ml->run(settings, stop_clock); },
          [=] { return ml->solution(); }};
}
} // namespace fela::benchmark
