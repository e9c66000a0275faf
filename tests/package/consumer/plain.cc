#include <fela/fela.h>

#include <vector>

int main()
{
  const std::vector<int> row_starts = {0, 2, 3}, columns = {0, 1, 1};
  const std::vector<double> values = {1, 2, 3}, x = {10, 100};

  const fela::CUDAWrappers::SparseMatrix<double> matrix(2, 2, row_starts, columns, values);
  fela::DeviceVector<double> product(2);
  matrix.vmult(product, fela::DeviceVector<double>(x));
  return product.to_host() == std::vector<double>{210, 300} ? 0 : 1;
}
