#pragma once

#include "support/scratch_folder.h"

#include <fela/base/exceptions.h>
#include <fela/io/matrix_market.h>

#include <gmock/gmock.h>
#include <zlib.h>

namespace fela::test
{
using Rows = std::vector<std::vector<double>>;

inline Rows rows_of(const MatrixMarket::Triplets &entries)
{
  Rows rows(entries.n_rows, std::vector<double>(entries.n_columns));
  for (std::size_t k = 0; k < entries.values.size(); ++k)
    rows.at(entries.rows.at(k)).at(entries.columns.at(k)) += entries.values[k];
  return rows;
}

inline Rows rows_of(const MatrixMarket::Dense &dense)
{
  Rows rows(dense.n_rows);
  for (std::size_t k = 0; k < dense.values.size(); ++k)
    rows[k % dense.n_rows].push_back(dense.values[k]);
  return rows;
}

/// Expects both readers to find this matrix in the file.
inline void expect_matrix(const std::filesystem::path &path, const Rows &expected)
{
  EXPECT_EQ(rows_of(MatrixMarket::read(path)), expected) << path;
  EXPECT_EQ(rows_of(MatrixMarket::read_dense(path)), expected) << path;
}

/// The message of the exception that the action throws.
template <typename Exception = InvalidInput>
std::string refusal(const std::function<void()> &action)
{
  try
  {
    action();
  }
  catch (const Exception &error)
  {
    return error.what();
  }
  return "nothing was thrown";
}

/// Adds the text to a file as one gzip member.
inline void append_gzipped(const std::filesystem::path &path, std::string_view text)
{
  gzFile file = gzopen(path.c_str(), "a1");
  gzfwrite(text.data(), 1, text.size(), file);
  gzclose(file);
}

/// Gzipped data that expand to the start and 4 GiB of the filler.
inline std::string gzip_bomb(const std::string &start, const std::string &filler)
{
  std::string mebibyte;
  while (mebibyte.size() < 1 << 20)
    mebibyte += filler;
  const ScratchFolder parts;
  append_gzipped(parts / "start", start);
  append_gzipped(parts / "filler", mebibyte);
  std::string bytes = parts.read("start");
  const std::string member = parts.read("filler");
  for (int i = 0; i < 4096; ++i)
    bytes += member;
  return bytes;
}
} // namespace fela::test
