#pragma once

#include <fela/interop/dealii/nodes.h>
#include <fela/interop/foreign.h>
#include <fela/lac/distributed/sparse_matrix.h>
#include <fela/matrix_free/matrix_free.h>

#include <deal.II/base/quadrature_lib.h>
#include <deal.II/distributed/tria_base.h>
#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/fe_values.h>
#include <deal.II/fe/mapping_cartesian.h>
#include <deal.II/fe/mapping_q.h>
#include <deal.II/lac/affine_constraints.h>

namespace fela
{
/// A deal.II mesh with its unknowns and constraints, for matrix-free operators. The unknowns keep their
/// numbers, and the cells the order of this rank's active ones. It keeps no reference to deal.II's objects.
template <int dim>
class ImportedSpace
{
public:
  /// Collective. Throws InvalidInput unless each component is the same FE_Q with Gauss-Lobatto points, the
  /// mapping is a MappingQ or MappingCartesian, and the ranks own ascending ranges of unknowns.
  template <typename Number>
  ImportedSpace(const dealii::Mapping<dim> &mapping, const dealii::DoFHandler<dim> &dof_handler,
                const dealii::AffineConstraints<Number> &given, const Executor &executor = default_executor())
      : cell_dofs(lexicographic_dofs(dof_handler)), degree(static_cast<int>(dof_handler.get_fe().degree)),
        n_components(static_cast<int>(dof_handler.get_fe().n_components())),
        geometry_degree(degree_of(mapping)), unknowns(read_cells(mapping, dof_handler, executor)),
        imported_constraints(unknowns.partitioner)
  {
    for (const auto &line : given.get_lines())
      if (unknowns.partitioner->in_local_range(line.index) ||
          unknowns.partitioner->is_ghost_entry(line.index))
        imported_constraints.add_constraint(line.index, {line.entries.begin(), line.entries.end()},
                                            line.inhomogeneity);
    imported_constraints.close();
  }

  /// With degree + 1 Gauss points in each direction. Collective.
  template <typename Number = double>
  CUDAWrappers::MatrixFree<dim, Number> matrix_free() const
  {
    return {cells(), constraints(), QGauss({CellKind::line}, degree + 1)};
  }

  /// What MatrixFree::reinit() takes, for another rule. The arrays belong to this object.
  MatrixFreeCells cells() const
  {
    return {.degree = degree,
            .n_components = n_components,
            .dof_indices = {unknowns.indices.data(), unknowns.indices.size()},
            .geometry_degree = geometry_degree,
            .vertices = vertices};
  }

  const AffineConstraints &constraints() const { return imported_constraints; }

private:
  /// The element's unknowns, node by node with x running fastest.
  static std::vector<unsigned> lexicographic_dofs(const dealii::DoFHandler<dim> &dof_handler)
  {
    require(dof_handler.has_active_dofs(), "the DoFHandler has no unknowns: call distribute_dofs()");
    require(dof_handler.get_fe_collection().size() == 1,
            "matrix-free operators need one element on all cells");
    const dealii::FiniteElement<dim> &fe = dof_handler.get_fe();
    const internal::ElementNodes<dim> nodes(fe, {});
    const auto *scalar = dynamic_cast<const dealii::FE_Q<dim> *>(&fe.get_sub_fe(0, 1));
    require(scalar != nullptr, "matrix-free operators need FE_Q elements, not ", fe.get_name());

    const dealii::QGaussLobatto<dim> expected(fe.degree + 1);
    std::vector<unsigned> dofs;
    for (unsigned i = 0; const unsigned node : scalar->get_poly_space_numbering_inverse())
    {
      require(nodes.points[node].distance(expected.point(i++)) < 1e-12,
              "matrix-free operators need Gauss-Lobatto support points, not those of ", fe.get_name());
      for (const std::vector<unsigned> &component : nodes.dofs_of_component)
        dofs.push_back(component[node]);
    }
    return dofs;
  }

  static int degree_of(const dealii::Mapping<dim> &mapping)
  {
    if (const auto *polynomial = dynamic_cast<const dealii::MappingQ<dim> *>(&mapping))
      return static_cast<int>(polynomial->get_degree());
    require(dynamic_cast<const dealii::MappingCartesian<dim> *>(&mapping) != nullptr,
            "matrix-free operators need a MappingQ or a MappingCartesian");
    return 1;
  }

  static Communicator communicator_of(const dealii::Triangulation<dim> &mesh)
  {
    const auto *shared_out = dynamic_cast<const dealii::parallel::TriangulationBase<dim> *>(&mesh);
    if (shared_out == nullptr)
      return {};
#if DEAL_II_VERSION_GTE(9, 7, 0)
    MPI_Comm comm = shared_out->get_mpi_communicator();
#else
    MPI_Comm comm = shared_out->get_communicator();
#endif
    return internal::foreign_communicator(dealii::Utilities::MPI::n_mpi_processes(comm),
                                          [&] { return comm; });
  }

  /// Fills `vertices` too.
  LocalIndices read_cells(const dealii::Mapping<dim> &mapping, const dealii::DoFHandler<dim> &dof_handler,
                          const Executor &executor)
  {
    const Communicator ranks = communicator_of(dof_handler.get_triangulation());
    const dealii::IndexSet &owned = dof_handler.locally_owned_dofs();
    const std::size_t n_owned = owned.n_elements(), first = ranks.prefix_sums(n_owned)[ranks.rank()];
    ranks.require(
        n_owned == 0 || (owned.is_contiguous() && owned.nth_index_in_set(0) == first),
        "matrix-free operators need each rank to own one range of unknowns, in the order of the ranks");

    dealii::FEValues<dim> geometry(mapping, dof_handler.get_fe(),
                                   dealii::QGaussLobatto<dim>(geometry_degree + 1),
                                   dealii::update_quadrature_points);
    std::vector<dealii::types::global_dof_index> of_cell(cell_dofs.size());
    std::vector<Offset> all;
    for (const auto &cell : dof_handler.active_cell_iterators())
      if (cell->is_locally_owned())
      {
        cell->get_dof_indices(of_cell);
        for (const unsigned i : cell_dofs)
          all.push_back(of_cell[i]);
        geometry.reinit(cell);
        for (const dealii::Point<dim> &point : geometry.get_quadrature_points())
          for (int d = 0; d < dim; ++d)
            vertices.push_back(point[d]);
      }
    return {Buffer<Offset>(all, executor), n_owned, ranks};
  }

  std::vector<unsigned> cell_dofs;
  int degree;
  int n_components;
  int geometry_degree;
  std::vector<double> vertices;
  LocalIndices unknowns;
  AffineConstraints imported_constraints;
};
} // namespace fela
