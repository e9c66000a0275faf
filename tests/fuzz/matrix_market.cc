#include "fuzzing.h"
#include "io/matrix_market/read.h"

#include <map>

namespace fela::test
{
namespace
{
/// The values that are not zero, by column and row.
using Entries = std::map<std::pair<std::size_t, std::size_t>, double>;

Entries without_zeros(Entries entries)
{
  std::erase_if(entries, [](const auto &entry) { return entry.second == 0; });
  return entries;
}

Entries read_sparse(const std::filesystem::path &path)
{
  const MatrixMarket::Triplets file = MatrixMarket::read(path);
  check(file.rows.size() == file.values.size() && file.columns.size() == file.values.size(),
        "each value has a row and a column");
  Entries entries;
  for (std::size_t k = 0; k < file.values.size(); ++k)
  {
    const std::size_t row = file.rows[k], column = file.columns[k];
    check(row < file.n_rows && column < file.n_columns, "entries lie inside the matrix");
    check(std::isfinite(file.values[k]), "values are finite");
    entries[{column, row}] += file.values[k];
  }
  return without_zeros(entries);
}

Entries read_dense(const std::filesystem::path &path)
{
  MatrixMarket::Parser parser(path);
  if (parser.header().n_rows * parser.header().n_columns > 10'000)
    parser.refuse_sizes("a short file may rightly stand for more zeros than the fuzzer has time for");
  const MatrixMarket::Dense file = MatrixMarket::read_dense(parser, {});
  check(file.values.size() == file.n_rows * file.n_columns, "a dense matrix has all its values");
  Entries entries;
  for (std::size_t k = 0; k < file.values.size(); ++k)
    if (file.values[k] != 0)
      entries[{k / file.n_rows, k % file.n_rows}] = file.values[k];
  return entries;
}
} // namespace
} // namespace fela::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size)
{
  using namespace fela::test;
  if (const auto sparse = read_plain_and_gzipped({data, size}, read_sparse))
  {
    const auto dense = read_or_refuse(MemoryFile({data, size}, "wT"), read_dense);
    check(!dense || dense == sparse, "both readers find the same matrix");
  }
  return 0;
}
