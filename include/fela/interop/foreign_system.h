#pragma once

#include <fela/interop/nodes.h>
#include <fela/interop/transfer.h>
#include <fela/lac/permutation.h>

#include <optional>

namespace fela::internal
{
/// Another library's square matrix on the device, numbered node by node, with a solution and a right-hand
/// side in that numbering. All calls are collective.
template <typename Number>
class ForeignSystem
{
public:
  using Vector = DistributedVector<Number>;

  ForeignSystem(const ForeignRows<Number> &rows, const Nodes &nodes, const Executor &executor);

  /// Adds what the nodes say to the settings of a solver or of multigrid, and renumbers their vectors.
  template <typename Settings>
  Settings adapted(Settings settings, const Nodes &nodes) const
  {
    if (nodes.block_size() > 0)
    {
      settings.block_size = nodes.block_size();
      const std::vector<double> &coordinates = nodes.coordinates();
      settings.coordinates = DeviceVector<Number>(
          ValueArray(coordinates).to_device<Number>(coordinates.size(), b.executor(), "coordinates"));
    }
    renumber(settings.near_null_space);
    if constexpr (requires { settings.null_space; })
      renumber(settings.null_space);
    return settings;
  }

  /// Throws InvalidInput on all ranks unless both vectors are laid out like the matrix.
  template <ForeignVector Solution, ForeignVector Rhs>
  void require_operands(const Solution &solution, const Rhs &rhs) const
  {
    b.get_mpi_communicator().fail_together([&] {
      const auto solution_entries = Foreign<Solution>::entries(solution);
      const auto rhs_entries = Foreign<Rhs>::entries(rhs);
      require_fit(rhs_entries.size(), rhs_entries.numbering, "the right-hand side");
      require_fit(solution_entries.size(), solution_entries.numbering, "the solution vector");
    });
  }

  template <ForeignVector Other>
  void upload(Vector &dst, const Other &src) const
  {
    import_vector(dst, src);
    if (order)
      dst.owned() = order->apply(dst.owned());
  }

  /// Gives x back in the caller's numbering, and overwrites b.
  template <ForeignVector Other>
  void download_solution(Other &dst) const
  {
    if (order)
      order->undo(b.owned(), x.owned());
    export_vector(dst, order ? b : x);
  }

  ImportedMatrix<Number> imported;
  mutable Vector x, b;

private:
  void renumber(std::vector<DeviceVector<Number>> &vectors) const;
  void require_fit(std::size_t size, const ForeignNumbering &vector_numbering, const char *role) const;

  ForeignNumbering numbering;
  std::optional<Permutation> order;
};
} // namespace fela::internal
