// Times Fela's assembly on host threads beside deal.II's, with FEValues and WorkStream, on the same meshes.

#include "performance/dealii/comparisons.h"
#include "performance/dealii/copy_mesh.h"
#include "performance/model_problem.h"

#include <deal.II/base/quadrature_lib.h>
#include <deal.II/base/work_stream.h>
#include <deal.II/dofs/dof_handler.h>
#include <deal.II/dofs/dof_tools.h>
#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/fe_system.h>
#include <deal.II/fe/fe_values.h>
#include <deal.II/grid/tria.h>
#include <deal.II/lac/affine_constraints.h>
#include <deal.II/lac/dynamic_sparsity_pattern.h>
#include <deal.II/lac/full_matrix.h>
#include <deal.II/lac/sparse_matrix.h>
#include <deal.II/lac/vector.h>

#include <cstdio>

namespace
{
/// Poisson's equation or elasticity, by the loops of step-9 and step-8 with the gradients fetched only once.
class Peer
{
public:
  Peer(const dealii::Triangulation<3> &triangulation, const fela::FiniteElement &element)
      : fe(dealii::FE_Q<3>(element.degree), element.n_components), dofs(triangulation)
  {
    dofs.distribute_dofs(fe);
    constraints.close();
    dealii::DynamicSparsityPattern growing(dofs.n_dofs());
    dealii::DoFTools::make_sparsity_pattern(dofs, growing, constraints);
    pattern.copy_from(growing);
    A.reinit(pattern);
    b.reinit(dofs.n_dofs());
    assemble();
  }

  void assemble()
  {
    A = 0;
    b = 0;
    const unsigned n = fe.n_dofs_per_cell();
    dealii::WorkStream::run(
        dofs.begin_active(), dofs.end(),
        [this](const Cell &cell, Scratch &scratch, Local &local) { on_cell(cell, scratch, local); },
        [this](const Local &local) {
          constraints.distribute_local_to_global(local.matrix, local.vector, local.dofs, A, b);
        },
        Scratch(fe),
        Local{{n, n}, dealii::Vector<double>(n), std::vector<dealii::types::global_dof_index>(n)});
  }

  double matrix_norm() const { return A.frobenius_norm(); }

private:
  using Cell = dealii::DoFHandler<3>::active_cell_iterator;

  struct Scratch
  {
    explicit Scratch(const dealii::FiniteElement<3> &fe)
        : values(fe, dealii::QGauss<3>(fe.degree + 1),
                 dealii::update_values | dealii::update_gradients | dealii::update_JxW_values),
          gradients(fe.n_dofs_per_cell())
    {
      for (const unsigned i : values.dof_indices())
        components.push_back(fe.system_to_component_index(i).first);
    }
    Scratch(const Scratch &other) : Scratch(other.values.get_fe()) {}

    dealii::FEValues<3> values;
    std::vector<dealii::Tensor<1, 3>> gradients;
    std::vector<unsigned> components;
  };

  struct Local
  {
    dealii::FullMatrix<double> matrix;
    dealii::Vector<double> vector;
    std::vector<dealii::types::global_dof_index> dofs;
  };

  void on_cell(const Cell &cell, Scratch &scratch, Local &local) const
  {
    constexpr double lambda = 0.3 / (1.3 * 0.4), mu = 1 / 2.6;
    auto &[values, g, component] = scratch;
    const unsigned n = fe.n_dofs_per_cell(), last = fe.n_components() - 1;
    values.reinit(cell);
    cell->get_dof_indices(local.dofs);
    local.matrix = 0;
    local.vector = 0;
    for (const unsigned q : values.quadrature_point_indices())
    {
      const double dx = values.JxW(q);
      for (unsigned i = 0; i < n; ++i)
        g[i] = values.shape_grad(i, q);
      for (unsigned i = 0; i < n; ++i)
      {
        const unsigned r = component[i];
        if (r == last)
          local.vector(i) += (last == 0 ? dx : -dx) * values.shape_value(i, q);
        if (last == 0)
          for (unsigned j = 0; j < n; ++j)
            local.matrix(i, j) += g[i] * g[j] * dx;
        else
          for (unsigned j = 0; j < n; ++j)
          {
            const unsigned c = component[j];
            local.matrix(i, j) +=
                (lambda * g[i][r] * g[j][c] + mu * (g[i][c] * g[j][r] + (r == c ? g[i] * g[j] : 0))) * dx;
          }
      }
    }
  }

  dealii::FESystem<3> fe;
  dealii::DoFHandler<3> dofs;
  dealii::AffineConstraints<double> constraints;
  dealii::SparsityPattern pattern;
  dealii::SparseMatrix<double> A;
  dealii::Vector<double> b;
};

void compare(const std::string &name, const fela::Executor &executor)
{
  using fela::benchmark::time_best;
  const fela::benchmark::ModelProblem problem(name, 0, executor);
  dealii::Triangulation<3> triangulation;
  copy_mesh(problem.mesh(), triangulation);

  const auto report = [&](const char *what, double ours, double theirs) {
    std::printf("%-11s %-17s %9.1f %11.1f %8.2f\n", what, name.c_str(), 1e3 * ours, 1e3 * theirs,
                theirs / ours);
  };
  const auto make_assembler = [&] {
    return fela::Assembler(fela::DoFHandler(problem.mesh(), problem.element()));
  };
  fela::Assembler::Matrix A;
  fela::Assembler::Vector b;
  report("assemble", time_best(executor, [&] { make_assembler().assemble(A, b, problem.terms()); }),
         time_best(executor, [&] { const Peer discarded(triangulation, problem.element()); }));

  fela::Assembler assembler = make_assembler();
  Peer peer(triangulation, problem.element());
  report("reassemble", time_best(executor, [&] { assembler.assemble(A, b, problem.terms()); }),
         time_best(executor, [&] { peer.assemble(); }));
  fela::require(std::abs(A.frobenius_norm() / peer.matrix_norm() - 1) < 1e-10, "the two matrices of ", name,
                " differ");
}
} // namespace

void fela::benchmark::compare_assembly(const Executor &executor)
{
  std::printf("%-29s %9s %11s %8s\n", executor.name().c_str(), "Fela/ms", "deal.II/ms", "speedup");
  for (const char *name : {"poisson-q1-40", "poisson-q2-20", "elasticity-q1-24"})
    compare(name, executor);
}
