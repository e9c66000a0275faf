#include "io/vtk/patches.h"
#include "io/vtk/xml.h"

#include <fela/io/data_out.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iomanip>

namespace fela
{
namespace
{
using internal::VtkFile;
using internal::xml_attribute;

constexpr const char *material_name = "material_id";

/// VTK's points and vectors have three components in the plane too.
void write_field(VtkFile &file, const std::string &name, const std::vector<double> &values,
                 std::size_t n_tuples, int dimension)
{
  if (dimension == 3 || values.size() != 2 * n_tuples)
    return file.write_array(name, values.size() / n_tuples, values);
  std::vector<double> padded(3 * n_tuples);
  for (std::size_t k = 0; k < n_tuples; ++k)
    std::copy_n(&values[2 * k], 2, &padded[3 * k]);
  file.write_array(name, 3, padded);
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
  check_name(name);
  require(dofs.get_mesh() == mesh, "the field '", name, "' lives on another mesh");
  require(values.size() == dofs.n_dofs(), "the field '", name, "' has ", values.size(), " values for ",
          dofs.n_dofs(), " unknowns");
  node_fields.push_back({name, dofs, values.to_host()});
}

void DataOut::add_cell_data(const DeviceVector<double> &values, const std::string &name)
{
  check_name(name);
  require(values.size() > 0 && values.size() % mesh.n_cells() == 0, "the field '", name, "' has ",
          values.size(), " values for ", mesh.n_cells(), " cells");
  cell_fields.push_back({name, values.to_host()});
}

DoFHandler DataOut::finest_nodes() const
{
  const auto degree = [](const NodeField &field) { return field.dofs.get_fe().degree; };
  const auto finest = std::ranges::max_element(node_fields, {}, degree);
  return finest != node_fields.end() && degree(*finest) >= mesh.order()
             ? finest->dofs
             : DoFHandler(mesh, FE_Q(mesh.order()));
}

void DataOut::write_vtu(const std::filesystem::path &path) const
{
  VtkFile file(path, "UnstructuredGrid");
  const DoFHandler nodes = finest_nodes();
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
  for (const auto &[name, values] : cell_fields)
    write_field(file, name, patches.spread(values), n_parts, mesh.dimension());
  file.write_line("</CellData>\n</Piece>");
  file.finish();
}

void TimeSeries::write(double time, const DataOut &step)
{
  require(std::isfinite(time), "the time ", time, " is not finite");
  if (!times.empty())
    require(time > times.back(), "the time ", time, " does not come after ", times.back());
  const auto file_name = [&](std::size_t k) {
    return concatenate(path.stem().string(), '-', std::setfill('0'), std::setw(4), k, ".vtu");
  };

  VtkFile list(path, "Collection");
  for (std::size_t k = 0; k <= times.size(); ++k)
    list.write_line(
        "<DataSet timestep=" + xml_attribute(shortest_digits(k < times.size() ? times[k] : time)) +
        " file=" + xml_attribute(file_name(k)) + "/>");
  step.write_vtu(path.parent_path() / file_name(times.size()));
  list.finish();
  times.push_back(time);
}
} // namespace fela
