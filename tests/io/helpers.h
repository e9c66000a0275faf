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
} // namespace fela::test
