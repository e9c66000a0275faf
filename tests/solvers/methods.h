#pragma once

#include "support/checks.h"
#include "support/matrices.h"

#include <fela/preconditioners/identity.h>
#include <fela/solvers/solver_bicgstab.h>
#include <fela/solvers/solver_cg.h>
#include <fela/solvers/solver_gmres.h>
#include <fela/solvers/solver_minres.h>
#include <fela/solvers/solver_richardson.h>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace fela::test
{
/// An operator of the caller's own, about which solvers know nothing.
template <typename Number = double>
struct Opaque
{
  using Vector = DeviceVector<Number>;

  void vmult(Vector &dst, const Vector &src) const { action(dst, src); }
  bool is_replayable() const { return replayable; }

  std::function<void(Vector &, const Vector &)> action;
  bool replayable = false;
};

template <typename Number = double, typename Operator>
Opaque<Number> hidden(const Operator &op, bool replayable = false)
{
  return {[&op](auto &dst, const auto &src) { op.vmult(dst, src); }, replayable};
}

/// An iterative solver with its settings, so that one test can run them all.
struct Method
{
  enum Kind
  {
    cg,
    flexible_cg,
    minres,
    bicgstab,
    lean_bicgstab,
    gmres,
    right_gmres,
    careful_gmres,
    fgmres,
    richardson
  };

  template <typename Vector>
  using Watcher = std::function<SolverControl::State(unsigned, double, const Vector &)>;

  std::string name;
  Kind kind;

  bool needs_symmetry() const { return kind <= minres; }
  bool handles_indefinite_matrices() const { return kind >= minres && kind != richardson; }

  template <typename Matrix, typename Vector, typename Preconditioner>
  void solve(SolverControl &control, const Matrix &A, Vector &x, const Vector &b,
             const Preconditioner &preconditioner,
             const std::type_identity_t<Watcher<Vector>> &watcher = {}) const
  {
    const auto run = [&](auto solver) {
      if (watcher)
        solver.connect(watcher);
      solver.solve(A, x, b, preconditioner);
    };
    switch (kind)
    {
    case cg:
      return run(SolverCG<Vector>(control));
    case flexible_cg:
      return run(SolverFlexibleCG<Vector>(control));
    case minres:
      return run(SolverMinRes<Vector>(control));
    case bicgstab:
    case lean_bicgstab:
      return run(SolverBicgstab<Vector>(control, {kind == bicgstab}));
    case gmres:
    case right_gmres:
    case careful_gmres:
      return run(SolverGMRES<Vector>(
          control, {30, kind == right_gmres, kind != careful_gmres, kind == careful_gmres}));
    case fgmres:
      return run(SolverFGMRES<Vector>(control));
    case richardson:
      return run(SolverRichardson<Vector>(control));
    }
  }

  friend void PrintTo(const Method &method, std::ostream *out) { *out << method.name; }
};

inline const std::vector<Method> all_methods{{"CG", Method::cg},
                                             {"FlexibleCG", Method::flexible_cg},
                                             {"MinRes", Method::minres},
                                             {"Bicgstab", Method::bicgstab},
                                             {"BicgstabOnUpdatedResidual", Method::lean_bicgstab},
                                             {"GMRES", Method::gmres},
                                             {"RightGMRES", Method::right_gmres},
                                             {"GMRESTwiceOnTrueResidual", Method::careful_gmres},
                                             {"FGMRES", Method::fgmres},
                                             {"Richardson", Method::richardson}};
} // namespace fela::test
