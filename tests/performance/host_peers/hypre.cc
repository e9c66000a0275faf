#include "performance/host_peers/peer.h"

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>

#include <map>
#include <memory>
#include <numeric>

namespace fela::benchmark
{
namespace
{
/// By what follows HYPRE_BoomerAMGSet in the functions' names.
const std::map<std::string, HYPRE_Int (*)(HYPRE_Solver, HYPRE_Int)> whole_options{
    {"AggInterpType", HYPRE_BoomerAMGSetAggInterpType},
    {"AggNumLevels", HYPRE_BoomerAMGSetAggNumLevels},
    {"AggPMaxElmts", HYPRE_BoomerAMGSetAggPMaxElmts},
    {"ChebyOrder", HYPRE_BoomerAMGSetChebyOrder},
    {"CoarsenType", HYPRE_BoomerAMGSetCoarsenType},
    {"ILULocalReordering", HYPRE_BoomerAMGSetILULocalReordering},
    {"InterpType", HYPRE_BoomerAMGSetInterpType},
    {"InterpVecQMax", HYPRE_BoomerAMGSetInterpVecQMax},
    {"InterpVecVariant", HYPRE_BoomerAMGSetInterpVecVariant},
    {"KeepTranspose", HYPRE_BoomerAMGSetKeepTranspose},
    {"ModuleRAP2", HYPRE_BoomerAMGSetModuleRAP2},
    {"Nodal", HYPRE_BoomerAMGSetNodal},
    {"NumPaths", HYPRE_BoomerAMGSetNumPaths},
    {"NumSweeps", HYPRE_BoomerAMGSetNumSweeps},
    {"PMaxElmts", HYPRE_BoomerAMGSetPMaxElmts},
    {"RAP2", HYPRE_BoomerAMGSetRAP2},
    {"RelaxOrder", HYPRE_BoomerAMGSetRelaxOrder},
    {"RelaxType", HYPRE_BoomerAMGSetRelaxType},
    {"SmoothNumLevels", HYPRE_BoomerAMGSetSmoothNumLevels},
    {"SmoothType", HYPRE_BoomerAMGSetSmoothType},
    {"RelaxTypeDown", [](HYPRE_Solver s, HYPRE_Int t) { return HYPRE_BoomerAMGSetCycleRelaxType(s, t, 1); }},
    {"RelaxTypeUp", [](HYPRE_Solver s, HYPRE_Int t) { return HYPRE_BoomerAMGSetCycleRelaxType(s, t, 2); }}};
const std::map<std::string, HYPRE_Int (*)(HYPRE_Solver, HYPRE_Real)> real_options{
    {"AggTruncFactor", HYPRE_BoomerAMGSetAggTruncFactor},
    {"MaxRowSum", HYPRE_BoomerAMGSetMaxRowSum},
    {"RelaxWt", HYPRE_BoomerAMGSetRelaxWt},
    {"StrongThreshold", HYPRE_BoomerAMGSetStrongThreshold},
    {"TruncFactor", HYPRE_BoomerAMGSetTruncFactor}};

struct Krylov
{
  decltype(&HYPRE_ParCSRPCGCreate) create;
  decltype(&HYPRE_ParCSRPCGSetTol) set_tolerance;
  decltype(&HYPRE_ParCSRPCGSetMaxIter) set_most_steps;
  decltype(&HYPRE_ParCSRPCGSetPrecond) set_preconditioner;
  decltype(&HYPRE_ParCSRPCGSetup) set_up, solve;
  decltype(&HYPRE_ParCSRPCGGetNumIterations) get_steps;
  decltype(&HYPRE_ParCSRPCGDestroy) destroy;
};

#define FELA_KRYLOV(prefix)                                                                                  \
  Krylov                                                                                                     \
  {                                                                                                          \
    prefix##Create, prefix##SetTol, prefix##SetMaxIter, prefix##SetPrecond, prefix##Setup, prefix##Solve,    \
        prefix##GetNumIterations, prefix##Destroy                                                            \
  }
const std::map<std::string, Krylov> krylov_methods{{"cg", FELA_KRYLOV(HYPRE_ParCSRPCG)},
                                                   {"bicgstab", FELA_KRYLOV(HYPRE_ParCSRBiCGSTAB)},
                                                   {"gmres", FELA_KRYLOV(HYPRE_ParCSRFlexGMRES)}};

class Hypre
{
public:
  explicit Hypre(const OwnedSystem &system) : block_size(system.block_size), rows(system.n_owned())
  {
    HYPRE_Init();
    std::iota(rows.begin(), rows.end(), system.first_row);
    std::vector<int> lengths(rows.size());
    for (int row = 0; row < system.n_owned(); ++row)
      lengths[row] = system.row_starts[row + 1] - system.row_starts[row];
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, rows.front(), rows.back(), rows.front(), rows.back(), &matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    HYPRE_IJMatrixSetRowSizes(matrix, lengths.data());
    HYPRE_IJMatrixInitialize(matrix);
    HYPRE_IJMatrixSetValues(matrix, system.n_owned(), lengths.data(), rows.data(), system.columns.data(),
                            system.values.data());
    HYPRE_IJMatrixAssemble(matrix);
    HYPRE_IJMatrixGetObject(matrix, reinterpret_cast<void **>(&A));

    x = add_vector(system.b.data());
    b = add_vector(system.b.data());
    if (block_size == 3)
      for (const std::vector<double> modes = system.rigid_body_modes(); const std::size_t mode : {3, 4, 5})
        rotations.push_back(add_vector(&modes[mode * rows.size()]));
  }

  Hypre(const Hypre &) = delete;
  Hypre &operator=(const Hypre &) = delete;

  ~Hypre()
  {
    for (HYPRE_IJVector vector : vectors)
      HYPRE_IJVectorDestroy(vector);
    HYPRE_IJMatrixDestroy(matrix);
  }

  int run(const nlohmann::json &settings, const std::function<void()> &stop_clock)
  {
    HYPRE_Solver multigrid = make_multigrid(settings.at("options")), solver = nullptr;
    const Krylov &krylov = krylov_methods.at(settings.at("krylov"));
    krylov.create(MPI_COMM_WORLD, &solver);
    krylov.set_tolerance(solver, peer_tolerance);
    krylov.set_most_steps(solver, most_peer_steps);
    krylov.set_preconditioner(solver, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, multigrid);
    if (settings.at("krylov") == "cg")
      HYPRE_ParCSRPCGSetTwoNorm(solver, 1);
    if (settings.at("krylov") == "gmres")
      HYPRE_ParCSRFlexGMRESSetKDim(solver, 30);
    HYPRE_ParVectorSetConstantValues(x, 0);
    krylov.set_up(solver, A, b, x);
    stop_clock();
    krylov.solve(solver, A, b, x);
    stop_clock();

    int steps = 0;
    krylov.get_steps(solver, &steps);
    krylov.destroy(solver);
    HYPRE_BoomerAMGDestroy(multigrid);
    HYPRE_ClearAllErrors(); // the recomputed residual tells of a failure
    return steps;
  }

  std::vector<double> solution() const
  {
    std::vector<double> owned(rows.size());
    HYPRE_IJVectorGetValues(vectors.front(), static_cast<int>(rows.size()), rows.data(), owned.data());
    return owned;
  }

private:
  HYPRE_ParVector add_vector(const double *values)
  {
    HYPRE_IJVector &vector = vectors.emplace_back();
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, rows.front(), rows.back(), &vector);
    HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(vector);
    HYPRE_IJVectorSetValues(vector, static_cast<int>(rows.size()), rows.data(), values);
    HYPRE_IJVectorAssemble(vector);
    HYPRE_ParVector object = nullptr;
    HYPRE_IJVectorGetObject(vector, reinterpret_cast<void **>(&object));
    return object;
  }

  HYPRE_Solver make_multigrid(const nlohmann::json &options)
  {
    HYPRE_Solver multigrid = nullptr;
    HYPRE_BoomerAMGCreate(&multigrid);
    HYPRE_BoomerAMGSetMaxIter(multigrid, 1);
    HYPRE_BoomerAMGSetTol(multigrid, 0);
    HYPRE_BoomerAMGSetNumFunctions(multigrid, block_size);
    if (options.contains("InterpVecVariant"))
      HYPRE_BoomerAMGSetInterpVectors(multigrid, static_cast<int>(rotations.size()), rotations.data());
    for (const auto &[name, value] : options.items())
      if (real_options.contains(name))
        real_options.at(name)(multigrid, value);
      else
        whole_options.at(name)(multigrid, value);
    return multigrid;
  }

  int block_size;
  std::vector<int> rows;
  HYPRE_IJMatrix matrix = nullptr;
  std::vector<HYPRE_IJVector> vectors;
  HYPRE_ParCSRMatrix A = nullptr;
  HYPRE_ParVector x = nullptr, b = nullptr;
  std::vector<HYPRE_ParVector> rotations;
};
} // namespace

Peer make_hypre(const OwnedSystem &system, const nlohmann::json &settings)
{
  const auto hypre = std::make_shared<Hypre>(system);
  return {[=](const std::function<void()> &stop_clock) { return hypre->run(settings, stop_clock); },
          [=] { return hypre->solution(); }};
}
} // namespace fela::benchmark
