#pragma once

#include <fela/base/exceptions.h>
#include <fela/interop/nodes.h>

#include <deal.II/dofs/dof_accessor.h>
#include <deal.II/dofs/dof_handler.h>
#include <deal.II/fe/component_mask.h>
#include <deal.II/fe/fe.h>
#include <deal.II/fe/mapping.h>

namespace fela
{
namespace internal
{
/// The nodes of the chosen components on the reference cell.
template <int dim>
struct ElementNodes
{
  template <int spacedim>
  ElementNodes(const dealii::FiniteElement<dim, spacedim> &fe, const dealii::ComponentMask &mask)
  {
    require(mask.size() == 0 || mask.size() == fe.n_components(), "the mask has ", mask.size(),
            " components, but ", fe.get_name(), " has ", fe.n_components());
    for (unsigned i = 0; i < fe.n_dofs_per_cell(); ++i)
      require(fe.is_primitive(i) ||
                  (fe.get_nonzero_components(i) & full(mask, fe)).n_selected_components() == 0,
              fe.get_name(), " has no nodes: a shape function is not zero in several components");

    const dealii::FiniteElement<dim, spacedim> *first = nullptr;
    for (unsigned c = 0; c < fe.n_components(); ++c)
      if (mask[c])
      {
        const auto &scalar = fe.get_sub_fe(c, 1);
        require(scalar.n_dofs_per_cell() == 0 || scalar.has_support_points(), scalar.get_name(),
                " has no nodes: it has no support points");
        first = first == nullptr ? &scalar : first;
        require(scalar.get_name() == first->get_name(),
                "the components of a node must have one element, not ", first->get_name(), " and ",
                scalar.get_name(), ": choose some with a ComponentMask");
        std::vector<unsigned> &dofs = dofs_of_component.emplace_back();
        for (unsigned k = 0; k < scalar.n_dofs_per_cell(); ++k)
          dofs.push_back(fe.component_to_system_index(c, k));
      }
    require(first != nullptr, "the mask chooses no component");
    points = first->get_unit_support_points();
  }

  std::vector<dealii::Point<dim>> points;
  std::vector<std::vector<unsigned>> dofs_of_component; ///< The cell's unknown at each point.

private:
  static dealii::ComponentMask full(const dealii::ComponentMask &mask,
                                    const dealii::FiniteElementData<dim> &fe)
  {
    return mask.size() == 0 ? dealii::ComponentMask(fe.n_components(), true) : mask;
  }
};

template <int dim, int spacedim, typename Position>
Nodes collect_nodes(const dealii::DoFHandler<dim, spacedim> &dof_handler, const dealii::ComponentMask &mask,
                    const Position &position)
{
  require(dof_handler.has_active_dofs(), "the DoFHandler has no unknowns: call distribute_dofs()");
  std::vector<ElementNodes<dim>> elements;
  elements.reserve(dof_handler.get_fe_collection().size());
  for (unsigned i = 0; i < dof_handler.get_fe_collection().size(); ++i)
    elements.emplace_back(dof_handler.get_fe(i), mask);
  const auto n_components = static_cast<unsigned>(elements.front().dofs_of_component.size());

  const dealii::IndexSet &owned = dof_handler.locally_owned_dofs();
  std::vector<bool> is_listed(owned.n_elements());
  std::vector<Index> places;
  std::vector<double> coordinates;
  std::vector<dealii::types::global_dof_index> dofs;
  for (const auto &cell : dof_handler.active_cell_iterators())
    if (cell->is_locally_owned())
    {
      const ElementNodes<dim> &element = elements[cell->active_fe_index()];
      dofs.resize(cell->get_fe().n_dofs_per_cell());
      cell->get_dof_indices(dofs);
      for (std::size_t k = 0; k < element.points.size(); ++k)
      {
        const auto first = owned.index_within_set(dofs[element.dofs_of_component[0][k]]);
        if (first == dealii::numbers::invalid_dof_index || is_listed[first])
          continue;
        is_listed[first] = true;
        for (const std::vector<unsigned> &component : element.dofs_of_component)
          places.push_back(static_cast<Index>(owned.index_within_set(dofs[component[k]])));
        if (n_components == spacedim && spacedim > 1)
        {
          const dealii::Point<spacedim> point = position(cell, element.points[k]);
          for (int d = 0; d < spacedim; ++d)
            coordinates.push_back(point[d]);
        }
      }
    }
  return {n_components, places, coordinates};
}
} // namespace internal

/// The nodes of this rank's unknowns, however they are numbered. With as many components as dimensions they
/// give the rigid-body modes. With a mask they describe the block of the matrix that has only the chosen
/// components. Throws InvalidInput unless those share one element with support points.
template <int dim, int spacedim>
Nodes nodes_of(const dealii::DoFHandler<dim, spacedim> &dof_handler,
               const dealii::Mapping<dim, spacedim> &mapping, const dealii::ComponentMask &mask = {})
{
  return internal::collect_nodes(dof_handler, mask, [&](const auto &cell, const dealii::Point<dim> &point) {
    return mapping.transform_unit_to_real_cell(cell, point);
  });
}

/// The same for cells with straight edges.
template <int dim, int spacedim>
Nodes nodes_of(const dealii::DoFHandler<dim, spacedim> &dof_handler, const dealii::ComponentMask &mask = {})
{
  return internal::collect_nodes(dof_handler, mask, [](const auto &cell, const dealii::Point<dim> &point) {
    dealii::Point<spacedim> position;
    for (const unsigned v : cell->vertex_indices())
      position += cell->reference_cell().d_linear_shape_function(point, v) * cell->vertex(v);
    return position;
  });
}
} // namespace fela
