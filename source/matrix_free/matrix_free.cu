#include "matrix_free/cell_operator.h"

namespace fela::matrix_free
{
namespace
{
template <typename Number>
struct FillConstrained
{
  const Number *src;
  Number value;
  Number *dst;
  Index n_owned;

  FELA_HOST_DEVICE void operator()(Index dof) const
  {
    if (dof < n_owned)
      dst[dof] = src == nullptr ? value : src[dof];
  }
};
} // namespace

void Discretisation::reinit(const DoFHandler &dofs, const AffineConstraints &constraints,
                            const Quadrature &quadrature)
{
  require(dofs.get_mesh().dimension() == dimension, "a MatrixFree in ", dimension,
          " dimensions cannot take a mesh in ", dofs.get_mesh().dimension());
  stored = std::make_shared<const Space>(Space::of(dofs, constraints, quadrature));
}

void Discretisation::reinit(const MatrixFreeCells &cells, const AffineConstraints &constraints,
                            const Quadrature &quadrature)
{
  stored = std::make_shared<const Space>(Space::of(dimension, cells, constraints, quadrature));
}

void Discretisation::reinit(const DoFHandler &dofs, const AffineConstraints &constraints)
{
  reinit(dofs, constraints, QGauss({CellKind::line}, dofs.get_fe().degree + 1));
}

void Discretisation::reinit(const MatrixFreeCells &cells, const AffineConstraints &constraints)
{
  reinit(cells, constraints, QGauss({CellKind::line}, cells.degree + 1));
}

const std::shared_ptr<const Space> &Discretisation::space() const
{
  require(stored != nullptr, "the MatrixFree has not been initialised");
  return stored;
}

std::size_t Discretisation::n_cells() const
{
  return space()->n_cells();
}

int Discretisation::n_q_points() const
{
  return space()->points_per_cell();
}

const std::shared_ptr<const Partitioner> &Discretisation::get_vector_partitioner() const
{
  return space()->vector_partitioner;
}

std::size_t Discretisation::memory_consumption() const
{
  return space()->slots->memory_consumption() + stored->geometry->node_positions().bytes() +
         stored->cell_order->bytes();
}

DeviceVector<double> Discretisation::quadrature_points() const
{
  const Space &cells = *space();
  return DeviceVector<double>(cells.geometry->positions(cells.shapes.points, cells.cell_order->data()));
}

template <typename Number>
void Discretisation::add_integrals(const Physics &physics, const DeviceVector<Number> &src,
                                   DeviceVector<Number> &dst, bool reads_plain) const
{
  space()->require_owned(src, "the source vector");
  space()->require_owned(dst, "the destination vector");
  const CellOperator<Number> cells(space(), physics);
  cells.integrate(reads_plain ? cells.traffic.read_plain(src.data()) : cells.traffic.read(src.data()),
                  {dst.data(), nullptr, {1, dst.data(), 1}});
}

template <typename Number>
void Discretisation::fill_constrained(const DeviceVector<Number> *src, Number value,
                                      DeviceVector<Number> &dst) const
{
  if (src != nullptr)
    space()->require_owned(*src, "the source vector");
  space()->require_owned(dst, "the destination vector");
  const Buffer<Index> &tied = stored->slots->ties.dofs;
  const FillConstrained<Number> fill{src == nullptr ? nullptr : src->data(), value, dst.data(),
                                     static_cast<Index>(dst.size())};
  parallel_for(executor(), tied.size(), entrywise(fill, tied.data()));
}

template void Discretisation::add_integrals(const Physics &, const DeviceVector<float> &,
                                            DeviceVector<float> &, bool) const;
template void Discretisation::add_integrals(const Physics &, const DeviceVector<double> &,
                                            DeviceVector<double> &, bool) const;
template void Discretisation::fill_constrained(const DeviceVector<float> *, float,
                                               DeviceVector<float> &) const;
template void Discretisation::fill_constrained(const DeviceVector<double> *, double,
                                               DeviceVector<double> &) const;
} // namespace fela::matrix_free
