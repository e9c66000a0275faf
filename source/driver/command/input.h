#pragma once

#include "driver/command/commands.h"
#include "driver/command/status_line.h"

#include <fela/lac/distributed/distribution.h>

#include <optional>

namespace fela::command
{
/// This rank's part of everything that `fela solve` reads, on the device.
struct Input
{
  /// Rank 0 reads, and shares out.
  Input(const SolveOptions &options, const Communicator &ranks, StatusLine &status);

  /// Checks the arrays and builds the layout, without copying them.
  DistributedMatrix<double> matrix();

  /// Rank 0 gathers the columns, and writes them in the numbering of the files.
  void write(const std::filesystem::path &path, const std::vector<DeviceVector<double>> &columns) const;

  std::size_t n_rows() const { return csr.pattern->n_rows; }

  std::vector<DeviceVector<double>> right_hand_sides;
  SolverSettings<double> settings;

private:
  void read(const SolveOptions &options, const Executor &executor, StatusLine &status);
  void read_coordinates(const std::filesystem::path &path, StatusLine &status);
  Distribution::AdditionalData choose_layout();
  void share_out(const Communicator &ranks, const Distribution::AdditionalData &layout);

  CsrMatrix<double> csr;
  std::shared_ptr<const Partitioner> partitioner;
  std::optional<Distribution> distribution; // none on one process
};
} // namespace fela::command
