#include "support/checks.h"
#include "support/mpi/shares.h"

#include <fela/lac/product_matrix.h>

namespace fela::test
{
namespace
{
using Matrix = DistributedMatrix<double>;
using Vector = DistributedVector<double>;

void expect_products_of(const HostMatrix &whole, const Matrix &A)
{
  const Values x = random_values(whole.n_columns), y = random_values(whole.n_rows(), 2);
  const Vector src = distributed(x, A.column_partitioner());
  Vector dst(A.row_partitioner()), back(A.column_partitioner());
  dst = not_a_number;
  A.vmult(dst, src);
  EXPECT_LT(distance(gathered(dst), whole * x), 1e-12);
  A.vmult_add(dst, src);
  EXPECT_LT(distance(gathered(dst), whole.scaled(2) * x), 1e-12);
  A.Tvmult(back, distributed(y, A.row_partitioner()));
  EXPECT_LT(distance(gathered(back), whole.transposed() * y), 1e-12);
}

TEST(DistributedMatrix, MultipliesInEveryLayout)
{
  std::vector<std::size_t> lengths(3000, 7);
  lengths[5] = 0;
  lengths[2000] = 2900;
  for (const HostMatrix &whole : {tridiagonal(3), random_matrix(3000, lengths), five_point(300, 0.5)})
  {
    const Matrix A = distributed(whole);
    EXPECT_EQ(A.m(), whole.n_rows());
    EXPECT_EQ(A.get_mpi_communicator().any(A.local().product_form().layout->tiles.has_value()), A.m() > 3000);
    expect_products_of(whole, A);
  }
}

TEST(DistributedMatrix, NeedsOneExchangeAndNoCollectiveForAProduct)
{
  const Matrix A = distributed(five_point(30));
  Vector x(A.row_partitioner()), y = x;
  const auto before = A.get_mpi_communicator().traffic();
  A.vmult(y, x);
  const auto after = A.get_mpi_communicator().traffic();
  EXPECT_EQ(after.collectives, before.collectives);
  EXPECT_LE(after.messages - before.messages, 2);
  EXPECT_EQ(after.bytes - before.bytes, (after.messages - before.messages) * 30 * sizeof(double));
}

TEST(DistributedMatrix, KnowsItsNormsAndOwnedParts)
{
  const HostMatrix whole = five_point(9, 0.25);
  const auto serial = whole.on_device();
  Matrix A = distributed(whole);
  EXPECT_EQ(A.n_nonzero_elements(), whole.values.size());
  EXPECT_EQ(A.linfty_norm(), serial.linfty_norm());
  EXPECT_NEAR(A.frobenius_norm(), serial.frobenius_norm(), 1e-12);
  const Share share(81);
  EXPECT_EQ(A.owned_diagonal().to_host(), Values(share.size(), 4));

  Values x(81);
  std::fill(x.begin() + share.first, x.begin() + share.end, 1);
  DeviceVector<double> product(share.size());
  Matrix::Local(A.owned_block()).vmult(product, to_device(share.of(x)));
  EXPECT_EQ(product.to_host(), share.of(whole * x));

  A *= 3;
  expect_products_of(whole.scaled(3), A);
}

TEST(DistributedMatrix, SumsContributionsToAnyRanksRows)
{
  const Communicator world = Communicator::world();
  const HostMatrix whole = random_matrix(200, std::vector<std::size_t>(200, 9));
  // Each entry comes in two halves, from ranks that have nothing to do with its row.
  std::vector<std::uint64_t> rows, columns;
  Values halves;
  for (const int shift : {0, 1})
    for (std::size_t row = 0; row < 200; ++row)
      for (Offset k = whole.row_starts[row]; k < whole.row_starts[row + 1]; ++k)
        if ((k + shift * row) % world.size() == static_cast<std::size_t>(world.rank()))
        {
          rows.push_back(row);
          columns.push_back(whole.columns[k]);
          halves.push_back(whole.values[k] / 2);
        }
  Matrix A = Matrix::from_triplets(Share(200).size(), rows, columns, halves, world);
  expect_products_of(whole, A);
  for (double &value : halves)
    value *= -2;
  A.update_values(halves);
  expect_products_of(whole.scaled(-2), A);
}

TEST(DistributedMatrix, AddsUpRectangularSubdomains)
{
  const Communicator world = Communicator::world();
  const HostMatrix whole = random_matrix(50, std::vector<std::size_t>(80, 4));
  const auto with_all_as_ghosts = [&](std::size_t n) {
    return std::make_shared<Partitioner>(Share(n).size(), complete_index_set(n).get_index_vector(), world);
  };
  const auto rows = with_all_as_ghosts(80), columns = with_all_as_ghosts(50);
  HostMatrix subdomain{50};
  for (std::size_t i = 0; i < 80; ++i, subdomain.end_row())
    for (Offset k = whole.row_starts[rows->local_to_global(i)];
         k < whole.row_starts[rows->local_to_global(i) + 1]; ++k)
      subdomain.add(columns->global_to_local(whole.columns[k]), whole.values[k]);
  const auto sorted = subdomain.on_device();
  Matrix A = Matrix::from_subdomain({sorted.csr().pattern, sorted.csr().values.clone()}, *rows, columns);
  expect_products_of(whole.scaled(world.size()), A);
  A *= 0;
  A.update_values(sorted.csr().values);
  expect_products_of(whole.scaled(world.size()), A);
}

TEST(DistributedMatrix, BadInputOnOneRankThrowsOnAll)
{
  const Communicator world = Communicator::world();
  const bool is_culprit = world.rank() == world.size() - 1;
  const std::vector<int> starts{0, 1}, bad_column{is_culprit ? 99 : 0}, bad_starts{0, is_culprit ? -1 : 1},
      zero{0};
  const Values one{1};
  FELA_EXPECT_REFUSAL(Matrix(1, starts, bad_column, one, world), "99");
  FELA_EXPECT_REFUSAL(Matrix(1, bad_starts, zero, one, world), "row");
  FELA_EXPECT_REFUSAL(Matrix::from_triplets(1, bad_column, zero, one, world), "row index 99");
  FELA_EXPECT_REFUSAL(Matrix(1, starts, zero, one, world).update_values(Values(is_culprit ? 2 : 1)),
                      "2 values where 1");
}
} // namespace
} // namespace fela::test
