#pragma once

#include "performance/problems.h"

#include <fela/fe/assembler.h>

#include <string>
#include <vector>

namespace fela::benchmark
{
/// The mesh and the weak form behind a name such as "poisson-q1-64"; doc/benchmark-problems.md defines them.
class ModelProblem
{
public:
  ModelProblem(const std::string &text, unsigned seed, const Executor &executor);

  const Mesh &mesh() const { return cube; }
  FiniteElement element() const { return {name.degree, is_elastic() ? 3 : 1}; }
  BoundaryIds fixed_boundary() const { return is_elastic() ? 0 : BoundaryIds::all(); }
  Assembler::AdditionalData quadrature() const { return {name.kind == CellKind::tetrahedron ? 1 : 0}; }

  /// The bilinear term and the linear one. They refer to this object.
  std::vector<Term> terms() const;

  /// The system in the order that the name asks for, without the prescribed rows and columns.
  Problem system() const;

private:
  struct Name
  {
    explicit Name(const std::string &text);

    std::string full;
    std::string equation;
    CellKind kind;
    int degree;
    int n_cells_1d = 0;
    std::string order;
  };

  bool is_elastic() const { return name.equation == "elasticity"; }

  Name name;
  Mesh cube;
  DeviceVector<double> conductivities;
};
} // namespace fela::benchmark
