#include "performance/dealii/comparisons.h"
#include "performance/dealii/copy_mesh.h"
#include "performance/model_problem.h"

#include <fela/matrix_free/operator.h>

#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/mapping_q1.h>
#include <deal.II/lac/la_parallel_vector.h>
#include <deal.II/matrix_free/fe_evaluation.h>
#include <deal.II/matrix_free/matrix_free.h>

#include <cstdio>

namespace fela::benchmark
{
namespace
{
using PeerData = dealii::MatrixFree<3, double>;
using PeerVector = dealii::LinearAlgebra::distributed::Vector<double>;

template <int degree>
void peer_laplacian(const PeerData &data, PeerVector &dst, const PeerVector &src,
                    const std::pair<unsigned, unsigned> &cells)
{
  dealii::FEEvaluation<3, degree> phi(data);
  for (unsigned cell = cells.first; cell < cells.second; ++cell)
  {
    phi.reinit(cell);
    phi.gather_evaluate(src, dealii::EvaluationFlags::gradients);
    for (unsigned q = 0; q < phi.n_q_points; ++q)
      phi.submit_gradient(phi.get_gradient(q), q);
    phi.integrate_scatter(dealii::EvaluationFlags::gradients, dst);
  }
}

template <int degree>
double time_peer(const Mesh &mesh, const Executor &executor)
{
  dealii::Triangulation<3> triangulation;
  copy_mesh(mesh, triangulation);
  dealii::DoFHandler<3> dofs(triangulation);
  dofs.distribute_dofs(dealii::FE_Q<3>(degree));
  dealii::AffineConstraints<double> none;
  none.close();
  PeerData::AdditionalData settings;
  if (executor.n_threads() == 1)
    settings.tasks_parallel_scheme = PeerData::AdditionalData::none;
  PeerData data;
  data.reinit(dealii::MappingQ1<3>(), dofs, none, dealii::QGauss<1>(degree + 1), settings);
  PeerVector x, y;
  data.initialize_dof_vector(x);
  data.initialize_dof_vector(y);
  x = 1;
  return time_repeated(executor,
                       [&] { data.cell_loop<PeerVector, PeerVector>(&peer_laplacian<degree>, y, x, true); });
}

template <int degree>
void compare_degree(const Executor &executor)
{
  const Mesh mesh =
      ModelProblem(concatenate("poisson-q1-", (degree == 1 ? 64 : 96) / degree), 0, executor).mesh();
  const DoFHandler dofs(mesh, FE_Q(degree));
  AffineConstraints none(dofs);
  none.close();
  const MatrixFreeOperator A(CUDAWrappers::MatrixFree<3>(dofs, none), physics::laplace<3>());
  DeviceVector<double> x(A.n(), executor), y(A.m(), executor);
  x = 1;
  const double ours = time_repeated(executor, [&] { A.vmult(y, x); }),
               theirs = time_peer<degree>(mesh, executor);
  std::printf("Laplacian of degree %-9d %9.1f %11.1f %8.2f\n", degree, 1e3 * ours, 1e3 * theirs,
              theirs / ours);
}
} // namespace

void compare_matrix_free(const Executor &executor)
{
  std::printf("%-29s %9s %11s %8s\n", executor.name().c_str(), "Fela/ms", "deal.II/ms", "speedup");
  compare_degree<1>(executor);
  compare_degree<2>(executor);
  compare_degree<4>(executor);
  compare_degree<8>(executor);
}
} // namespace fela::benchmark
