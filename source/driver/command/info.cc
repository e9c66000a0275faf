#include "driver/command/commands.h"
#include "driver/command/status_line.h"

#include <fela/driver/inspection.h>
#include <fela/io/gmsh.h>
#include <fela/io/picture.h>

#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

namespace fela::command
{
namespace
{
using Json = nlohmann::ordered_json;

Json describe_build(const Executor &executor)
{
#ifdef FELA_WITH_CUDA
  constexpr bool with_cuda = true;
#else
  constexpr bool with_cuda = false;
#endif
#ifdef FELA_WITH_MPI
  constexpr bool with_mpi = true;
#else
  constexpr bool with_mpi = false;
#endif
  Json devices = Json::array();
  for (int number = 0; number < n_cuda_devices(); ++number)
    devices.push_back(concatenate("cuda:", number, ' ', Executor::cuda(number).name()));
  devices.push_back(Executor::host().name());
  return {{"version", FELA_VERSION},
          {"built_with_cuda", with_cuda},
          {"built_with_mpi", with_mpi},
          {"device", executor.name()},
          {"memory_bytes", executor.total_memory()},
          {"devices", devices}};
}

Json describe_matrix(const InfoOptions &options)
{
  StatusLine status;
  const auto A = MatrixMarket::read_matrix(options.file, default_executor(), status.reading(options.file));
  status.show("inspecting");
  if (!options.picture.empty())
    write_sparsity_picture(options.picture, *A.csr().pattern);
  const double norm = A.frobenius_norm();
  const bool symmetric = A.is_symmetric();
  Json facts{{"rows", A.m()},
             {"columns", A.n()},
             {"entries", A.n_nonzero_elements()},
             {"symmetric", symmetric},
             {"frobenius_norm", norm}};
  if (A.m() == A.n() && std::isfinite(norm))
  {
    const MatrixFacts found = inspect(A).facts;
    facts.update({{"zero_diagonals", found.zero_diagonals},
                  {"negative_diagonals", found.negative_diagonals},
                  {"decoupled_rows", found.decoupled_rows},
                  {"scale_ratio", found.scale_ratio},
                  {"block_size", found.block_size}});
  }
  return facts;
}

/// Lists each id with its names and how often it occurs.
Json describe_groups(const std::vector<int> &ids, const std::map<std::string, int> &names)
{
  std::map<int, std::size_t> counts;
  for (const int id : ids)
    ++counts[id];
  std::map<int, std::string> labels;
  for (const auto &[name, id] : names)
    labels[id] += " '" + name + "'";
  Json groups = Json::array();
  for (const auto &[id, count] : counts)
    groups.push_back(concatenate(id, labels[id], " (", count, ')'));
  return groups;
}

Json describe_mesh(const InfoOptions &options)
{
  require(options.picture.empty(), "--picture draws a matrix, but ", options.file.string(), " is a mesh");
  const Mesh mesh = Gmsh::read_mesh(options.file, default_executor());
  const Mesh::Arrays &arrays = mesh.arrays();
  std::vector<int> boundary_ids;
  for (const BoundaryFace &face : mesh.boundary_faces().to_host())
    boundary_ids.push_back(face.id);
  return {{"dimension", mesh.dimension()},
          {"cells", mesh.n_cells()},
          {"volume", mesh.volume()},
          {"vertices", mesh.n_vertices()},
          {"cell_kind", mesh.is_mixed() ? "triangle and quadrilateral" : mesh.reference_cell().name()},
          {"order", mesh.order()},
          {"materials", describe_groups(arrays.material_ids.to_host(), arrays.material_names)},
          {"boundaries", describe_groups(boundary_ids, arrays.boundary_names)}};
}

Json describe_file(const InfoOptions &options)
{
  const std::filesystem::path name = options.file.extension() == ".gz" ? options.file.stem() : options.file;
  return boost::istarts_with(name.extension().string(), ".msh") ? describe_mesh(options)
                                                                : describe_matrix(options);
}

std::string readable(const Json &value)
{
  if (value.is_boolean())
    return value.get<bool>() ? "yes" : "no";
  if (value.is_number_float())
    return concatenate(std::setprecision(10), value.get<double>());
  if (!value.is_array())
    return value.is_string() ? value.get<std::string>() : value.dump();
  std::string list;
  for (const Json &element : value)
    list += (list.empty() ? "" : "; ") + readable(element);
  return list;
}
} // namespace

ExitStatus info(const InfoOptions &options)
{
  const Json facts = options.file.empty() ? describe_build(default_executor()) : describe_file(options);
  if (options.json)
    std::cout << facts.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  else
    for (const auto &[key, value] : facts.items())
    {
      std::string label = key;
      std::ranges::replace(label, '_', ' ');
      std::cout << std::left << std::setw(20) << label << readable(value) << '\n';
    }
  return success;
}
} // namespace fela::command
