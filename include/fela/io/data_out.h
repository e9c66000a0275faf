#pragma once

#include <fela/fe/dof_handler.h>

#include <filesystem>
#include <string>
#include <vector>

namespace fela
{
namespace internal
{
class VtkFile;
}

/// Collects fields on a mesh and writes them for ParaView or VisIt. Values are copied when they are added.
/// On a distributed mesh all calls are collective.
class DataOut
{
public:
  /// No fields yet. It keeps the mesh alive.
  explicit DataOut(const Mesh &on) : mesh(on) {}

  /// A finite-element function of any degree. With as many components as the mesh has dimensions it is a
  /// vector.
  /// @{
  void add_data_vector(const DoFHandler &dofs, const DeviceVector<double> &values, const std::string &name);
  void add_data_vector(const DoFHandler &dofs, const DistributedVector<double> &values,
                       const std::string &name);
  /// @}

  /// One or several values for each cell in turn.
  void add_cell_data(const DeviceVector<double> &values, const std::string &name);

  /// Writes a compressed VTU file, with the cell data "material_id" besides. Each cell is divided at the
  /// nodes of the highest degree among the fields and the geometry. A failure leaves an old file whole.
  void write_vtu(const std::filesystem::path &path) const;

  /// For a distributed mesh: each rank that has cells writes them as write_vtu() does, "flow.3.vtu" for rank
  /// 3, and "flow.pvtu" lists these files. None appears before all are written.
  void write_pvtu(const std::filesystem::path &path) const;

  const Mesh &get_mesh() const { return mesh; }

private:
  struct NodeField
  {
    std::string name;
    DoFHandler dofs;
    std::vector<double> values;
  };

  struct CellField
  {
    std::string name;
    std::size_t width;
    std::vector<double> values;
  };

  void check_name(const std::string &name) const;
  DoFHandler finest_nodes() const;
  void write_piece(internal::VtkFile &file, const DoFHandler &nodes) const;
  void declare_arrays(internal::VtkFile &file) const;

  Mesh mesh;
  std::vector<NodeField> node_fields;
  std::vector<CellField> cell_fields;
};

/// The steps of a simulation: "heat.pvd" lists "heat-0000.vtu", "heat-0001.vtu" and so on, which lie beside
/// it. On several ranks it lists "heat-0000.pvtu" and so on.
class TimeSeries
{
public:
  /// Writes nothing until the first step.
  explicit TimeSeries(const std::filesystem::path &pvd_path) : path(pvd_path) {}

  /// Writes the next step and renews the list, so that a running simulation can be viewed. Times must
  /// increase.
  void write(double time, const DataOut &step);

private:
  struct Step
  {
    double time;
    std::string file;
  };

  std::filesystem::path path;
  std::vector<Step> steps;
};
} // namespace fela
