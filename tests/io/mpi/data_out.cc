#include "io/meshio.h"
#include "support/checks.h"
#include "support/mpi/mesh_parts.h"

#include <fela/fe/vector_tools.h>
#include <fela/io/data_out.h>

namespace fela::test
{
namespace
{
using nlohmann::json;

/// All ranks write into the folder of rank 0.
struct DistributedOutput : Meshio
{
  std::filesystem::path path(const std::string &name) const
  {
    return world.broadcast((folder / name).string());
  }

  Communicator world = Communicator::world();
  Mesh part = scattered(scrambled_mesh(Cells::quadrilaterals, 4));
};

TEST_F(DistributedOutput, HasEveryCellOnceAndTheFieldsAtGhostsToo)
{
  const DoFHandler dofs(part, FESystem(FE_Q(2), 2));
  DistributedVector<double> u;
  VectorTools::interpolate_on_host(dofs, [](const Coordinates &x, int c) { return 1 + x[c] * x[0]; }, u);
  DataOut out(part);
  out.add_data_vector(dofs, u, "u");
  out.add_cell_data(Vector(std::vector<double>(part.n_cells(), world.rank())), "rank");
  TimeSeries series(path("flow.pvd"));
  series.write(0.5, out);
  out.write_pvtu(path("flow.pvtu"));
  if (world.rank() > 0)
    return;

  const std::string step = world.size() == 1 ? "flow-0000.vtu" : "flow-0000.pvtu";
  const json files = read("flow.pvtu flow.pvd " + step);
  EXPECT_EQ(files[1][0]["file"], step);
  EXPECT_EQ(files[2], world.size() == 1 ? files[0]["pieces"][0] : files[0]);
  EXPECT_EQ(files[0]["arrays"], R"({
    "Points": {"Name": "Points", "type": "Float64", "NumberOfComponents": "3"},
    "u": {"Name": "u", "type": "Float64", "NumberOfComponents": "3"},
    "material_id": {"Name": "material_id", "type": "Int32"},
    "rank": {"Name": "rank", "type": "Float64"}})"_json);

  std::size_t n_cells = 0;
  for (int rank = world.size() > 2 ? 1 : 0; const json &piece : files[0]["pieces"])
  {
    n_cells += piece["cells"].size();
    EXPECT_EQ(piece["cell_data"]["rank"][0], rank++);
    for (std::size_t i = 0; i < piece["points"].size(); ++i)
    {
      const double x = piece["points"][i][0], y = piece["points"][i][1];
      EXPECT_NEAR(piece["point_data"]["u"][i][1], 1 + x * y, 1e-15);
    }
  }
  EXPECT_EQ(n_cells, 4 * 16);
}

TEST_F(DistributedOutput, LeavesNoFileIfOneRankFails)
{
  DataOut out(part);
  const std::filesystem::path obstacle = path(concatenate("flow.", world.size() - 1, ".vtu"));
  if (world.rank() == 0)
    std::filesystem::create_directory(obstacle);
  FELA_EXPECT_REFUSAL(out.write_pvtu(path("flow.pvtu")), obstacle.string());
  FELA_EXPECT_REFUSAL(out.add_cell_data(Vector(part.n_cells() + (world.rank() == 0 ? 1 : 0)), "odd"),
                      "the field 'odd'");
  EXPECT_EQ(world.sum(folder.n_files()), 1);
  if (world.size() > 1)
  {
    FELA_EXPECT_REFUSAL(out.write_vtu(path("flow.vtu")), "needs write_pvtu()");
  }
}
} // namespace
} // namespace fela::test
