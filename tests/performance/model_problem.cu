#include "performance/model_problem.h"

#include <fela/base/hash.h>
#include <fela/fe/grid_generator.h>
#include <fela/lac/rows.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace fela::benchmark
{
namespace
{
using Place = std::array<int, 3>;

FELA_HOST_DEVICE Place place_of(std::size_t id, int side)
{
  return {static_cast<int>(id % side), static_cast<int>(id / side % side),
          static_cast<int>(id / side / side)};
}

FELA_HOST_DEVICE bool is_inside(const Place &at, int last)
{
  return at[0] % last != 0 && at[1] % last != 0 && at[2] % last != 0;
}

struct PlaceVertex
{
  int n;
  std::uint64_t seed;
  double *vertices;

  FELA_HOST_DEVICE void operator()(std::size_t id) const
  {
    const Place at = place_of(id, n + 1);
    for (int d = 0; d < 3; ++d)
      vertices[3 * id + d] =
          (at[d] + (is_inside(at, n) ? 0.15 * hash_to_unit_interval(3 * id + d + (seed << 40)) : 0)) / n;
  }
};

Mesh jittered_cube(CellKind kind, int n, unsigned seed, const Executor &executor)
{
  const Mesh regular = GridGenerator::subdivided_hyper_cube(kind, n, executor);
  Mesh::Arrays arrays;
  arrays.kind = kind;
  arrays.vertices = Buffer<double>(3 * regular.n_vertices(), executor);
  arrays.cell_vertices = regular.arrays().cell_vertices.clone();
  arrays.material_ids = regular.arrays().material_ids.clone();
  arrays.boundary_faces = regular.boundary_faces().clone();
  parallel_for(executor, regular.n_vertices(), PlaceVertex{n, seed, arrays.vertices.data()});
  return Mesh(std::move(arrays));
}

struct SetConductivity
{
  MeshView mesh;
  int n;
  double *conductivities;

  FELA_HOST_DEVICE void operator()(std::size_t cell) const
  {
    const Index *vertices = mesh.vertices_of(cell);
    Index lowest = vertices[0];
    for (int v = 1; v < ReferenceCell{mesh.kind}.n_vertices(); ++v)
      lowest = std::min(lowest, vertices[v]);
    bool is_in_inclusion = true;
    for (const int c : place_of(lowest, n + 1))
      is_in_inclusion = is_in_inclusion && 8 * c / n % 4 == 1;
    conductivities[cell] = is_in_inclusion ? 1000 : 1;
  }
};

/// Sorts the nodes in the order asked for, the prescribed ones last. Returns 1 for a free node.
struct MakeKey
{
  const double *support_points;
  int last;
  bool fixes_one_face;
  bool is_random;
  bool is_lexicographic;
  std::uint64_t *keys;

  FELA_HOST_DEVICE Offset operator()(std::size_t node) const
  {
    Place at;
    for (int d = 0; d < 3; ++d) // no node has moved half the way to the next
      at[d] = static_cast<int>(std::lround(support_points[3 * node + d] * last));
    const std::uint64_t side = last + 1, id = at[0] + side * (at[1] + side * at[2]);
    std::uint64_t morton = 0;
    for (int bit = 0; bit < 12; ++bit)
      for (int d = 0; d < 3; ++d)
        morton |= static_cast<std::uint64_t>(at[d] >> bit & 1) << (3 * bit + d);

    const bool is_free = fixes_one_face ? at[0] > 0 : is_inside(at, last);
    keys[node] = !is_free ? ~std::uint64_t{0} : is_random ? hash(id) : is_lexicographic ? id : morton;
    return is_free ? 1 : 0;
  }
};

struct CountLeadingColumns
{
  PatternView pattern;
  Index n;
  Offset *counts;

  FELA_HOST_DEVICE void operator()(std::size_t row) const
  {
    counts[row] = lower_bound(pattern.columns + pattern.begin(row), pattern.length(row), n);
  }
};

struct CopyLeadingColumns
{
  CsrView<double> whole;
  PatternView part;
  Index *columns;
  double *values;

  FELA_HOST_DEVICE void operator()(const Team &team, std::size_t row) const
  {
    for (Index k = team.rank; k < part.length(row); k += team.size)
    {
      columns[part.begin(row) + k] = whole.columns[whole.begin(row) + k];
      values[part.begin(row) + k] = whole.values[whole.begin(row) + k];
    }
  }
};

CsrMatrix<double> leading_block(const CsrMatrix<double> &A, std::size_t n)
{
  const Executor &executor = A.executor();
  CsrPattern pattern{n, n, Buffer<Offset>(n + 1, executor), {}};
  parallel_for(executor, n, CountLeadingColumns{A.view(), static_cast<Index>(n), pattern.row_starts.data()});
  counts_to_starts(pattern.row_starts);
  pattern.columns = Buffer<Index>(pattern.row_starts.read(n), executor);
  Buffer<double> values(pattern.n_entries(), executor);
  for_each_row(pattern, CopyLeadingColumns{A.view(), pattern.view(), pattern.columns.data(), values.data()});
  return {std::make_shared<const CsrPattern>(std::move(pattern)), std::move(values)};
}

DeviceVector<double> leading_part(const DeviceVector<double> &v, std::size_t n)
{
  return DeviceVector<double>(std::span(v.data(), n), v.executor());
}
} // namespace

ModelProblem::Name::Name(const std::string &text) : full(text)
{
  std::istringstream parts(text);
  std::string element;
  std::getline(parts, equation, '-');
  std::getline(parts, element, '-');
  const bool has_size = !(parts >> n_cells_1d).fail();
  std::getline(parts, order);
  const auto is_among = [](const std::string &word, std::initializer_list<const char *> words) {
    return std::ranges::count(words, word) > 0;
  };
  require(is_among(equation, {"poisson", "jump", "convection", "elasticity"}) &&
              is_among(element, {"q1", "q2", "p1"}) && has_size &&
              is_among(order, {"", "-random", "-lexicographic"}),
          "there is no problem \"", text,
          "\": a name is poisson, jump, convection or elasticity, then -q1, -q2 or -p1, ",
          "a size such as -64, and perhaps -random or -lexicographic");
  kind = element == "p1" ? CellKind::tetrahedron : CellKind::hexahedron;
  degree = element == "q2" ? 2 : 1;
  require(n_cells_1d >= 2, "the problem ", text, " needs at least 2 cells in each direction");
}

ModelProblem::ModelProblem(const std::string &text, unsigned seed, const Executor &executor)
    : name(text), cube(jittered_cube(name.kind, name.n_cells_1d, seed, executor))
{
  if (name.equation != "jump")
    return;
  conductivities = DeviceVector<double>(cube.n_cells(), executor);
  parallel_for(executor, cube.n_cells(),
               SetConductivity{cube.view(), name.n_cells_1d, conductivities.data()});
}

std::vector<Term> ModelProblem::terms() const
{
  using namespace forms;
  if (is_elastic())
    return {Elasticity<3>::from_young_and_poisson(1, 0.3), Source<3, 3>{Tensor<1, 3>{0, 0, -1}}};
  if (name.equation == "convection")
  {
    const Convection<3> convection{Tensor<1, 3>{2.0 / 3, 2.0 / 3, 1.0 / 3}, 1e-3,
                                   0.5 / (name.degree * name.n_cells_1d)};
    return {convection, ConvectionSource<3>{convection, 1.0}};
  }
  return {Diffusion<3>{name.equation == "jump" ? Coefficient<>::per_cell(cube, conductivities) : 1.0},
          Source<3>{1.0}};
}

Problem ModelProblem::system() const
{
  const Executor &executor = cube.executor();
  DoFHandler dofs(cube, element());
  Buffer<std::uint64_t> keys(dofs.n_nodes(), executor);
  const std::size_t n_free_nodes =
      parallel_reduce(executor, keys.size(),
                      MakeKey{dofs.support_points().data(), name.degree * name.n_cells_1d, is_elastic(),
                              name.order == "-random", name.order == "-lexicographic", keys.data()},
                      Sum<Offset>{});
  Buffer<Offset> nodes = sequence<Offset>(keys.size(), executor);
  sort_by_key(keys, nodes, 64);
  dofs = dofs.renumbered(IndexArray(nodes).to_device<Index>(nodes.size(), executor, "nodes"));

  Assembler::Matrix A;
  Assembler::Vector b;
  Assembler(dofs, quadrature()).assemble(A, b, terms());
  const std::size_t n = n_free_nodes * dofs.n_components();
  return {name.full, leading_block(A.csr(), n), leading_part(b, n), dofs.n_components(),
          leading_part(dofs.support_points(), 3 * n_free_nodes)};
}
} // namespace fela::benchmark
