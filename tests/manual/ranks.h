#pragma once

// The context of the blocks that run on several ranks.

#include "manual/context.h"
#include "support/mpi/shares.h"

#include <fela/fela.h>

namespace manual
{
/// This rank's rows of the system.
struct Context : HostSystem
{
  int argc = 0;
  char **argv = nullptr;

  const fela::test::Share share{n};
  const std::size_t n_owned = share.size();
  const fela::Offset before = host_matrix.row_starts[share.first];
  const std::vector<fela::Offset> row_starts = [&] {
    std::vector<fela::Offset> starts;
    for (std::size_t row = share.first; row <= share.end; ++row)
      starts.push_back(host_matrix.row_starts[row] - before);
    return starts;
  }();
  const fela::Index *const columns = host_matrix.columns.data() + before;
  const double *const values = host_matrix.values.data() + before;
  const std::vector<double> own_values = share.of(host_values);
};

namespace distributed_meshes_md
{
using namespace fela;
using Context = WithMeshFile;
} // namespace distributed_meshes_md
} // namespace manual
