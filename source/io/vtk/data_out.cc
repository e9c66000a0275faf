#include "io/vtk/patches.h"
#include "io/vtk/xml.h"

#include <fela/fe/local_values.h>
#include <fela/io/data_out.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <optional>

namespace fela
{
namespace
{
using internal::VtkFile;
using internal::xml_attribute;

constexpr const char *material_name = "material_id";

/// VTK's points and vectors have three components in the plane too.
std::size_t width_in_file(std::size_t width, int dimension)
{
  return dimension == 2 && width == 2 ? 3 : width;
}

void write_field(VtkFile &file, const std::string &name, const std::vector<double> &values,
                 std::size_t n_tuples, int dimension)
{
  if (const std::size_t width = values.size() / n_tuples; width_in_file(width, dimension) == width)
    return file.write_array(name, width, values);
  std::vector<double> padded(3 * n_tuples);
  for (std::size_t k = 0; k < n_tuples; ++k)
    std::copy_n(&values[2 * k], 2, &padded[3 * k]);
  file.write_array(name, 3, padded);
}

void finish_together(std::optional<VtkFile> &file, const Communicator &communicator)
{
  communicator.fail_together([&] {
    if (file)
      file->finish();
  });
}

std::string shortest_digits(double value)
{
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}
} // namespace

void DataOut::check_name(const std::string &name) const
{
  require(!name.empty(), "a field needs a name");
  const std::string spelling = xml_attribute(name);
  const auto has_name = [&](const auto &field) { return field.name == name; };
  require(name != material_name && std::ranges::none_of(node_fields, has_name) &&
              std::ranges::none_of(cell_fields, has_name),
          "there is already a field named ", spelling);
}

void DataOut::add_data_vector(const DoFHandler &dofs, const DeviceVector<double> &values,
                              const std::string &name)
{
  mesh.communicator().fail_together([&] {
    check_name(name);
    require(dofs.get_mesh() == mesh, "the field '", name, "' lives on another mesh");
    require(values.size() == dofs.n_local_dofs(), "the field '", name, "' has ", values.size(),
            " values for ", dofs.n_local_dofs(), " unknowns");
  });
  node_fields.push_back({name, dofs, values.to_host()});
}

void DataOut::add_data_vector(const DoFHandler &dofs, const DistributedVector<double> &values,
                              const std::string &name)
{
  add_data_vector(dofs, internal::local_values(values, *dofs.partitioner(), "the field's vector"), name);
}

void DataOut::add_cell_data(const DeviceVector<double> &values, const std::string &name)
{
  const std::size_t width = mesh.communicator().max(values.size() / std::max<std::size_t>(mesh.n_cells(), 1));
  mesh.communicator().fail_together([&] {
    check_name(name);
    require(width > 0 && values.size() == width * mesh.n_cells(), "the field '", name, "' has ",
            values.size(), " values for ", mesh.n_cells(), " cells");
  });
  cell_fields.push_back({name, width, values.to_host()});
}

DoFHandler DataOut::finest_nodes() const
{
  const auto degree = [](const NodeField &field) { return field.dofs.get_fe().degree; };
  const auto finest = std::ranges::max_element(node_fields, {}, degree);
  return finest != node_fields.end() && degree(*finest) >= mesh.order()
             ? finest->dofs
             : DoFHandler(mesh, FE_Q(mesh.order()));
}

void DataOut::write_piece(VtkFile &file, const DoFHandler &nodes) const
{
  const internal::Patches patches(nodes);
  const std::size_t n_parts = patches.types.size();
  file.write_line(
      concatenate(R"(<Piece NumberOfPoints=")", nodes.n_nodes(), R"(" NumberOfCells=")", n_parts, R"(">)"));

  file.write_line("<Points>");
  write_field(file, "Points", nodes.support_points().to_host(), nodes.n_nodes(), mesh.dimension());
  file.write_line("</Points>\n<Cells>");
  file.write_array("connectivity", 1, patches.connectivity);
  file.write_array("offsets", 1, patches.ends);
  file.write_array("types", 1, patches.types);

  file.write_line("</Cells>\n<PointData>");
  for (const auto &[name, dofs, values] : node_fields)
    write_field(file, name, patches.evaluate(dofs, values), nodes.n_nodes(), mesh.dimension());

  file.write_line("</PointData>\n<CellData>");
  file.write_array(material_name, 1, patches.spread(mesh.arrays().material_ids.to_host()));
  for (const auto &[name, width, values] : cell_fields)
    write_field(file, name, patches.spread(values), n_parts, mesh.dimension());
  file.write_line("</CellData>\n</Piece>");
}

void DataOut::declare_arrays(VtkFile &file) const
{
  file.write_line("<PPoints>");
  file.declare_array<double>("Points", 3);
  file.write_line("</PPoints>\n<PPointData>");
  for (const NodeField &field : node_fields)
    file.declare_array<double>(field.name, width_in_file(field.dofs.n_components(), mesh.dimension()));
  file.write_line("</PPointData>\n<PCellData>");
  file.declare_array<int>(material_name, 1);
  for (const CellField &field : cell_fields)
    file.declare_array<double>(field.name, width_in_file(field.width, mesh.dimension()));
  file.write_line("</PCellData>");
}

void DataOut::write_vtu(const std::filesystem::path &path) const
{
  require(mesh.communicator().size() == 1, "a distributed mesh needs write_pvtu(), not write_vtu()");
  VtkFile file(path, "UnstructuredGrid");
  write_piece(file, finest_nodes());
  file.finish();
}

void DataOut::write_pvtu(const std::filesystem::path &path) const
{
  const Communicator &communicator = mesh.communicator();
  const DoFHandler nodes = finest_nodes();
  const std::vector<std::size_t> n_cells = communicator.all_gather(mesh.n_cells());
  const auto piece_name = [&](int rank) { return concatenate(path.stem().string(), '.', rank, ".vtu"); };

  std::optional<VtkFile> piece, list;
  communicator.fail_together([&] {
    if (communicator.rank() == 0)
    {
      declare_arrays(list.emplace(path, "PUnstructuredGrid", R"( GhostLevel="0")"));
      for (int rank = 0; rank < communicator.size(); ++rank)
        if (n_cells[rank] > 0)
          list->write_line("<Piece Source=" + xml_attribute(piece_name(rank)) + "/>");
    }
    if (mesh.n_cells() > 0)
      write_piece(piece.emplace(path.parent_path() / piece_name(communicator.rank()), "UnstructuredGrid"),
                  nodes);
  });
  finish_together(piece, communicator);
  finish_together(list, communicator);
}

void TimeSeries::write(double time, const DataOut &step)
{
  const Communicator &communicator = step.get_mesh().communicator();
  const bool has_pieces = communicator.size() > 1;
  const Step next{time, concatenate(path.stem().string(), '-', std::setfill('0'), std::setw(4), steps.size(),
                                    has_pieces ? ".pvtu" : ".vtu")};

  std::optional<VtkFile> list;
  communicator.fail_together([&] {
    require(std::isfinite(time), "the time ", time, " is not finite");
    if (!steps.empty())
      require(time > steps.back().time, "the time ", time, " does not come after ", steps.back().time);
    if (communicator.rank() != 0)
      return;
    list.emplace(path, "Collection");
    for (std::size_t k = 0; k <= steps.size(); ++k)
    {
      const Step &listed = k < steps.size() ? steps[k] : next;
      list->write_line("<DataSet timestep=" + xml_attribute(shortest_digits(listed.time)) +
                       " file=" + xml_attribute(listed.file) + "/>");
    }
  });
  if (has_pieces)
    step.write_pvtu(path.parent_path() / next.file);
  else
    step.write_vtu(path.parent_path() / next.file);
  finish_together(list, communicator);
  steps.push_back(next);
}
} // namespace fela
