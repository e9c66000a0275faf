#include <fela/interop/foreign_system.h>

#include <algorithm>

namespace fela
{
Nodes::Nodes(unsigned n_components, std::span<const Index> places, std::span<const double> node_coordinates)
    : components(n_components), size(places.size())
{
  require(components > 0 && size % components == 0, size, " unknowns do not make nodes of ", components);
  require(node_coordinates.empty() || node_coordinates.size() == size, "there are ", node_coordinates.size(),
          " coordinates for ", size, " unknowns");
  if (places.empty())
    return;
  require(std::ranges::min(places) >= 0, "an unknown of a node has the place ", std::ranges::min(places));

  constexpr Index unused = -1;
  std::vector<Index> position_of(std::size_t{1} + std::ranges::max(places), unused);
  for (std::size_t i = 0; i < size; ++i)
    require(std::exchange(position_of[places[i]], static_cast<Index>(i)) == unused, "unknown ", places[i],
            " belongs to two nodes");
  std::erase(position_of, unused);
  std::vector<Index> number_at(size);
  for (std::size_t number = 0; number < size; ++number)
    number_at[position_of[number]] = static_cast<Index>(number);

  // The nodes keep the order of their first components, and with it the locality of the caller's numbering.
  for (const Index first : position_of)
    if (first % components == 0)
      for (std::size_t i = first; i < first + std::size_t{components}; ++i)
      {
        unknowns.push_back(number_at[i]);
        if (!node_coordinates.empty())
          positions.push_back(node_coordinates[i]);
      }
  if (std::ranges::is_sorted(unknowns))
    unknowns.clear();
}

namespace internal
{
namespace
{
template <typename Number>
ImportedMatrix<Number> import_by_nodes(const ForeignRows<Number> &rows, const Nodes &nodes,
                                       const Executor &executor)
{
  rows.communicator.fail_together([&] {
    require(rows.n_rows == rows.n_owned_columns, "the matrix must be square",
            rows.communicator.size() > 1 ? " on each rank" : "", ", not ", rows.n_rows, " x ",
            rows.n_owned_columns);
    require(rows.row_numbering.matches(rows.column_numbering),
            "the matrix's domain map must be its range map");
    require(nodes.block_size() == 0 || nodes.n_unknowns() == rows.n_rows, "the nodes have ",
            nodes.n_unknowns(), " unknowns, but the matrix has ", rows.n_rows, " rows");
  });
  return {rows, nodes.order(), executor};
}
} // namespace

void require_equal_sizes(std::size_t foreign, std::size_t own)
{
  require(foreign == own, "the other library's vector has ", foreign, " entries here, but Fela's has ", own);
}

template <typename Number>
ForeignSystem<Number>::ForeignSystem(const ForeignRows<Number> &rows, const Nodes &nodes,
                                     const Executor &executor)
    : imported(import_by_nodes(rows, nodes, executor)), x(imported.matrix().row_partitioner()),
      b(imported.matrix().row_partitioner()), numbering(rows.row_numbering)
{
  if (!nodes.order().empty())
    order.emplace(Buffer<Index>(nodes.order(), executor));
}

template <typename Number>
void ForeignSystem<Number>::renumber(std::vector<DeviceVector<Number>> &vectors) const
{
  b.get_mpi_communicator().fail_together([&] {
    if (order)
      for (DeviceVector<Number> &v : vectors)
        v = order->apply(v);
  });
}

template <typename Number>
void ForeignSystem<Number>::require_fit(std::size_t size, const ForeignNumbering &vector_numbering,
                                        const char *role) const
{
  require(size == b.locally_owned_size(), role, " has ", size, " entries, but the matrix has ",
          b.locally_owned_size(), " rows", b.get_mpi_communicator().size() > 1 ? " on this rank" : "");
  require(vector_numbering.matches(numbering), role, " does not have the matrix's map");
}

template <typename Number, typename Other>
void upload_entries(DeviceVector<Number> &dst, const ForeignEntries<const Other> &src)
{
  require_equal_sizes(src.size(), dst.size());
  for (Number *next = dst.data(); const std::span<const Other> piece : src.pieces)
  {
    auto part = Buffer<Number>::wrap(next, piece.size(), dst.executor());
    ValueArray(piece).copy_to_device(part, "entries");
    next += piece.size();
  }
}

template <typename Number, typename Other>
void download_entries(const ForeignEntries<Other> &dst, const DeviceVector<Number> &src)
{
  require_equal_sizes(dst.size(), src.size());
  if constexpr (std::is_same_v<Number, Other>)
    for (const Number *next = src.data(); const std::span<Number> piece : dst.pieces)
    {
      Utilities::CUDA::copy_to_host(next, piece, src.executor());
      next += piece.size();
    }
  else
  {
    DeviceVector<Other> converted;
    download_entries(dst, converted = src);
  }
}

template class ForeignSystem<float>;
template class ForeignSystem<double>;
template void upload_entries(DeviceVector<float> &, const ForeignEntries<const float> &);
template void upload_entries(DeviceVector<float> &, const ForeignEntries<const double> &);
template void upload_entries(DeviceVector<double> &, const ForeignEntries<const float> &);
template void upload_entries(DeviceVector<double> &, const ForeignEntries<const double> &);
template void download_entries(const ForeignEntries<float> &, const DeviceVector<float> &);
template void download_entries(const ForeignEntries<float> &, const DeviceVector<double> &);
template void download_entries(const ForeignEntries<double> &, const DeviceVector<float> &);
template void download_entries(const ForeignEntries<double> &, const DeviceVector<double> &);
} // namespace internal
} // namespace fela
