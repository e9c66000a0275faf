#include "lac/csr_checks.h"
#include "matrix_free/space.h"

#include <fela/base/scan_and_sort.h>

namespace fela::matrix_free
{
namespace
{
/// The caller's unknowns, by cell and node, and unless they follow from the node, by component.
struct GivenDofs
{
  const Index *indices;
  bool are_nodes;
  int nodes_per_cell;
  int n_components;

  FELA_HOST_DEVICE Index operator()(std::size_t cell, int node, int c) const
  {
    const std::size_t place = cell * nodes_per_cell + node;
    return are_nodes ? indices[place] * n_components + c : indices[place * n_components + c];
  }
};

struct LastDofOfFamily
{
  GivenDofs dofs;
  int family_bits;
  std::uint32_t *keys;

  /// One member stands for the family.
  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    Index last = 0;
    for (int node = 0; node < dofs.nodes_per_cell; ++node)
      last = std::max(last, dofs(cell >> family_bits << family_bits, node, 0));
    keys[cell] = last;
  }
};

struct WriteSlotDof
{
  GivenDofs dofs;
  const Index *order;
  Index n_cells;
  Index *slot_dofs;

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    const auto slot = static_cast<Index>(position);
    const Index item = slot / dofs.nodes_per_cell;
    slot_dofs[slot] = dofs(order[item % n_cells], slot - item * dofs.nodes_per_cell, item / n_cells);
  }
};

void require_below(const Buffer<Index> &indices, std::size_t bound, std::size_t per_cell, const char *role)
{
  if (const Offset place = internal::first_outside(indices, bound); place != internal::nowhere)
    throw InvalidInput(concatenate("cell ", place / per_cell, " names ", role, ' ', indices.read(place),
                                   ", but there are ", bound));
}

/// Cells are visited in the order of their unknowns, whatever the mesh's own, so that their loads share cache
/// lines. The cells of one coarsest parent stay together.
Buffer<Index> order_cells(const GivenDofs &dofs, std::size_t n_cells, int family_bits,
                          const AffineConstraints &constraints)
{
  const Executor &executor = constraints.executor();
  Buffer<std::uint32_t> keys(n_cells, executor);
  parallel_for(executor, n_cells, LastDofOfFamily{dofs, family_bits, keys.data()});
  Buffer<Index> order = sequence<Index>(n_cells, executor);
  sort_by_key(keys, order, bits_below(constraints.n_local_dofs()));
  return order;
}

/// A Mesh was checked too, but at fewer points, between which a cell may still fold.
void require_untangled(const CellGeometry &geometry, const Buffer<Index> &order, const Shapes &shapes)
{
  if (const std::size_t place = geometry.first_tangled(shapes.points); place < order.size())
  {
    const Index cell = order.read(place);
    throw TangledCell(cell,
                      concatenate("cell ", cell, " is tangled or mirrored: its Jacobian is not positive"));
  }
}

Space make_space(const GivenDofs &dofs, int degree, unsigned n_refinements, CellGeometry geometry,
                 Buffer<Index> order, const AffineConstraints &constraints, const Quadrature &rule)
{
  const AffineConstraints::Closed &closed = *constraints.closed();
  Shapes shapes(gauss_lobatto_nodes(degree), rule, geometry.reference_side());
  const std::size_t n_slots = order.size() * dofs.nodes_per_cell * dofs.n_components;
  require(n_slots <= max_rows, order.size(), " cells of ", dofs.nodes_per_cell * dofs.n_components,
          " unknowns exceed the limit of ", max_rows, " in all");
  require_untangled(geometry, order, shapes);
  Buffer<Index> slot_dofs(n_slots, order.executor());
  parallel_for(order.executor(), n_slots,
               WriteSlotDof{dofs, order.data(), static_cast<Index>(order.size()), slot_dofs.data()});
  number_in_reach(slot_dofs, closed);
  return {dofs.n_components,
          n_refinements,
          std::make_shared<const CellGeometry>(std::move(geometry)),
          std::move(shapes),
          std::make_shared<const SlotMap>(slot_dofs, closed.reach, Ties::of(closed)),
          std::make_shared<const Buffer<Index>>(std::move(order)),
          closed.partitioner};
}

Space space_of(const DoFHandler &dofs, const AffineConstraints &constraints, const Quadrature &rule)
{
  const Mesh &mesh = dofs.get_mesh();
  require(!mesh.reference_cell().is_simplex() && !mesh.is_mixed(),
          "matrix-free operators need quadrilaterals or hexahedra, but the mesh has a ",
          mesh.is_mixed() ? "triangle" : mesh.reference_cell().name());
  require(constraints.n_local_dofs() == dofs.n_local_dofs(), "constraints on ", constraints.n_local_dofs(),
          " unknowns do not fit a space of ", dofs.n_local_dofs());
  require_same_executor(constraints.executor(), dofs.executor());

  unsigned n_refinements = 0;
  for (const Mesh *parent = mesh.coarser(); parent != nullptr; parent = parent->coarser())
    ++n_refinements;
  const GivenDofs given{dofs.cell_nodes().data(), true, dofs.nodes_per_cell(), dofs.n_components()};
  Buffer<Index> order = order_cells(given, mesh.n_cells(), n_refinements * mesh.dimension(), constraints);
  CellGeometry geometry(mesh, order);
  return make_space(given, dofs.get_fe().degree, n_refinements, std::move(geometry), std::move(order),
                    constraints, rule);
}

/// The number of cells.
std::size_t check_sizes(int dim, const MatrixFreeCells &cells)
{
  for (const int degree : {cells.degree, cells.geometry_degree})
    require(degree >= 1 && degree <= FiniteElement::max_degree, "a degree is from 1 to ",
            FiniteElement::max_degree, ", not ", degree);
  require(cells.n_components >= 1, "an element cannot have ", cells.n_components, " components");
  const std::size_t per_cell = std::size_t{1} * power(cells.degree + 1, dim) * cells.n_components;
  require(cells.dof_indices.size() % per_cell == 0, cells.dof_indices.size(),
          " indices are no whole number of cells with ", per_cell, " unknowns");
  require(cells.vertices.size() % dim == 0, cells.vertices.size(),
          " coordinates are no whole number of vertices");

  const std::size_t n_cells = cells.dof_indices.size() / per_cell;
  const std::size_t needed = n_cells * power(cells.geometry_degree + 1, dim);
  const std::size_t given =
      cells.cell_vertices.empty() ? cells.vertices.size() / dim : cells.cell_vertices.size();
  require(given == needed || n_cells == 0, n_cells, " cells need ", needed, " vertices in all, not ", given);
  require(cells.n_refinements < 30U / dim && n_cells % (std::size_t{1} << cells.n_refinements * dim) == 0,
          n_cells, " cells cannot come from ", cells.n_refinements, " refinements");
  require(cells.n_refinements == 0 || cells.geometry_degree <= 2,
          "only cells with geometry of degree 1 or 2 can be merged into their parents");
  return n_cells;
}

Space space_of(int dim, const MatrixFreeCells &cells, const AffineConstraints &constraints,
               const Quadrature &rule)
{
  const std::size_t n_cells = check_sizes(dim, cells);
  const Executor &executor = constraints.executor();
  const Buffer<Index> indices(cells.dof_indices, executor), cell_vertices(cells.cell_vertices, executor);
  const GivenDofs given{indices.data(), false, power(cells.degree + 1, dim), cells.n_components};
  require_below(indices, constraints.n_local_dofs(), given.nodes_per_cell * given.n_components, "unknown");
  require_below(cell_vertices, cells.vertices.size() / dim, power(cells.geometry_degree + 1, dim), "vertex");

  Buffer<Index> order = order_cells(given, n_cells, cells.n_refinements * dim, constraints);
  CellGeometry geometry(dim, cells.geometry_degree, Buffer<double>(cells.vertices, executor), cell_vertices,
                        order);
  return make_space(given, cells.degree, cells.n_refinements, std::move(geometry), std::move(order),
                    constraints, rule);
}

Space together(const AffineConstraints &constraints, FunctionRef<Space()> make)
{
  std::optional<Space> space;
  constraints.partitioner()->get_mpi_communicator().fail_together([&] { space = make(); });
  return std::move(*space);
}
} // namespace

Space Space::of(const DoFHandler &dofs, const AffineConstraints &constraints, const Quadrature &rule)
{
  return together(constraints, [&] { return space_of(dofs, constraints, rule); });
}

Space Space::of(int dim, const MatrixFreeCells &cells, const AffineConstraints &constraints,
                const Quadrature &rule)
{
  return together(constraints, [&] { return space_of(dim, cells, constraints, rule); });
}
} // namespace fela::matrix_free
