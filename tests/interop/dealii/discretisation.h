#pragma once

#include <deal.II/base/quadrature_lib.h>
#include <deal.II/dofs/dof_renumbering.h>
#include <deal.II/dofs/dof_tools.h>
#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/fe_system.h>
#include <deal.II/fe/fe_values.h>
#include <deal.II/fe/mapping_q.h>
#include <deal.II/grid/grid_generator.h>
#include <deal.II/lac/affine_constraints.h>
#include <deal.II/lac/dynamic_sparsity_pattern.h>
#include <deal.II/lac/sparse_matrix.h>

#include <functional>

/// Finite-element problems that deal.II alone sets up and assembles.
namespace fela::test
{
/// One shape function at one point.
template <int dim>
struct Shape
{
  unsigned component;
  double value;
  double gradient[dim];
};

template <int dim>
double dot_of_gradients(const Shape<dim> &v, const Shape<dim> &u)
{
  double sum = 0;
  for (int d = 0; d < dim; ++d)
    sum += v.gradient[d] * u.gradient[d];
  return v.component == u.component ? sum : 0;
}

/// With λ = 2 and μ = 1.
template <int dim>
double elasticity(const Shape<dim> &v, const Shape<dim> &u)
{
  return 2 * v.gradient[v.component] * u.gradient[u.component] +
         v.gradient[u.component] * u.gradient[v.component] + dot_of_gradients(v, u);
}

/// The pressure is the last component.
template <int dim>
double stokes(const Shape<dim> &v, const Shape<dim> &u)
{
  if (v.component == dim)
    return u.component == dim ? 0 : -v.value * u.gradient[u.component];
  return u.component == dim ? -u.value * v.gradient[v.component] : dot_of_gradients(v, u);
}

template <int dim>
void refine_near(dealii::Triangulation<dim> &mesh, const dealii::Point<dim> &point, double radius)
{
  for (const auto &cell : mesh.active_cell_iterators())
    if (cell->is_locally_owned() && cell->center().distance(point) < radius)
      cell->set_refine_flag();
  mesh.execute_coarsening_and_refinement();
}

/// A beam along x with hanging nodes. Its face x = 0 has the boundary id 0.
template <int dim>
void make_beam(dealii::Triangulation<dim> &mesh, unsigned length, unsigned n_refinements)
{
  std::vector<unsigned> cells(dim, 1);
  dealii::Point<dim> corner;
  for (int d = 0; d < dim; ++d)
    corner[d] = cells[d] = d == 0 ? length : 1;
  dealii::GridGenerator::subdivided_hyper_rectangle(mesh, cells, {}, corner, true);
  mesh.refine_global(n_refinements);
  refine_near(mesh, {}, 0.7);
}

template <int dim>
void as_distributed(dealii::DoFHandler<dim> &)
{}

template <int dim>
void by_components(dealii::DoFHandler<dim> &dofs)
{
  dealii::DoFRenumbering::component_wise(dofs);
}

template <int dim>
void random_order(dealii::DoFHandler<dim> &dofs)
{
  dealii::DoFRenumbering::random(dofs);
}

template <int dim>
struct Discretisation
{
  using Form = double (*)(const Shape<dim> &, const Shape<dim> &);

  /// The first `dim` components are zero where the boundary id is 0.
  Discretisation(const dealii::Triangulation<dim> &mesh, const dealii::FiniteElement<dim> &fe,
                 const std::function<void(dealii::DoFHandler<dim> &)> &renumber = as_distributed<dim>,
                 unsigned mapping_degree = 1)
      : dofs(mesh), mapping(mapping_degree)
  {
    dofs.distribute_dofs(fe);
    renumber(dofs);
    relevant = dealii::DoFTools::extract_locally_relevant_dofs(dofs);
    constraints.reinit(relevant);
    dealii::DoFTools::make_hanging_node_constraints(dofs, constraints);
    dealii::ComponentMask fixed(fe.n_components(), false);
    for (unsigned c = 0; c < std::min<unsigned>(dim, fe.n_components()); ++c)
      fixed.set(c, true);
    dealii::DoFTools::make_zero_boundary_constraints(dofs, 0, constraints, fixed);
    constraints.close();
  }

  /// The load is 1 in the components below `dim`.
  template <typename Matrix, typename Vector>
  void assemble(Form form, Matrix &A, Vector &b) const
  {
    const dealii::FiniteElement<dim> &fe = dofs.get_fe();
    dealii::FEValues<dim> values(mapping, fe, dealii::QGauss<dim>(fe.degree + 1),
                                 dealii::update_values | dealii::update_gradients |
                                     dealii::update_JxW_values);
    const unsigned n = fe.n_dofs_per_cell();
    std::vector<dealii::types::global_dof_index> indices(n);
    std::vector<Shape<dim>> storage(n);
    Shape<dim> *shapes = storage.data();
    for (const auto &cell : dofs.active_cell_iterators())
    {
      if (!cell->is_locally_owned())
        continue;
      values.reinit(cell);
      dealii::FullMatrix<double> matrix(n, n);
      dealii::Vector<double> load(n);
      for (const unsigned q : values.quadrature_point_indices())
      {
        const double dx = values.JxW(q);
        for (unsigned i = 0; i < n; ++i)
        {
          shapes[i] = {fe.system_to_component_index(i).first, values.shape_value(i, q), {}};
          for (int d = 0; d < dim; ++d)
            shapes[i].gradient[d] = values.shape_grad(i, q)[d];
          load(i) += shapes[i].component < dim ? shapes[i].value * dx : 0;
        }
        double *entry = &matrix(0, 0);
        for (unsigned i = 0; i < n; ++i)
          for (unsigned j = 0; j < n; ++j)
            *entry++ += form(shapes[i], shapes[j]) * dx;
      }
      cell->get_dof_indices(indices);
      constraints.distribute_local_to_global(matrix, load, indices, A, b);
    }
    A.compress(dealii::VectorOperation::add);
    b.compress(dealii::VectorOperation::add);
  }

  dealii::DoFHandler<dim> dofs;
  dealii::IndexSet relevant;
  dealii::AffineConstraints<double> constraints;
  dealii::MappingQ<dim> mapping;
};

template <int dim>
struct System
{
  System(const Discretisation<dim> &space, typename Discretisation<dim>::Form form) : b(space.dofs.n_dofs())
  {
    dealii::DynamicSparsityPattern couplings(b.size());
    dealii::DoFTools::make_sparsity_pattern(space.dofs, couplings, space.constraints, false);
    pattern.copy_from(couplings);
    A.reinit(pattern);
    space.assemble(form, A, b);
  }

  dealii::SparsityPattern pattern;
  dealii::SparseMatrix<double> A;
  dealii::Vector<double> b;
};

/// The largest difference, relative to the largest expected entry.
template <typename Vector>
double relative_distance(Vector actual, const Vector &expected)
{
  actual -= expected;
  return actual.linfty_norm() / expected.linfty_norm();
}
} // namespace fela::test
