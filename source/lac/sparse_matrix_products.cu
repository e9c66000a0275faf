#include <fela/lac/product.h>
#include <fela/lac/sparse_matrix.h>

namespace fela::CUDAWrappers
{
namespace
{
template <typename Number>
struct DotWith
{
  const Number *u;
  FELA_HOST_DEVICE double operator()(Index row, double product) const { return u[row] * product; }
};
} // namespace

template <typename Number>
void SparseMatrix<Number>::require_operands(const Vector &dst, const Vector &src) const
{
  require(dst.size() == m() && src.size() == n(), "a ", m(), " x ", n(), " matrix cannot map a vector of ",
          src.size(), " entries to one of ", dst.size());
  dst.require_layout(m(), executor(), "the product");
  src.require_layout(n(), executor(), "the factor");
  const std::less<const Number *> precedes;
  require(!(precedes(dst.data(), src.data() + n()) && precedes(src.data(), dst.data() + m())) || m() == 0 ||
              n() == 0,
          "a product cannot overwrite the vector that it reads");
}

template <typename Number>
void SparseMatrix<Number>::vmult(Vector &dst, const Vector &src) const
{
  require_operands(dst, src);
  if (m() > 0)
    multiply(product_form(), src.data(), epilogue::Store<Number>{dst.data()});
}

template <typename Number>
void SparseMatrix<Number>::vmult_add(Vector &dst, const Vector &src) const
{
  require_operands(dst, src);
  if (m() > 0)
    multiply(product_form(), src.data(), epilogue::Add<Number>{dst.data()});
}

template <typename Number>
void SparseMatrix<Number>::Tvmult(Vector &dst, const Vector &src) const
{
  kept_transpose().vmult(dst, src);
}

template <typename Number>
void SparseMatrix<Number>::Tvmult_add(Vector &dst, const Vector &src) const
{
  kept_transpose().vmult_add(dst, src);
}

template <typename Number>
Number SparseMatrix<Number>::residual(Vector &dst, const Vector &x, const Vector &b) const
{
  require_operands(dst, x);
  b.require_layout(m(), executor(), "the right-hand side");
  return internal::wait_for_result<Squares>(executor(),
                                            [&](const auto &post) {
                                              multiply(product_form(), x.data(),
                                                       epilogue::Residual<Number>{dst.data(), b.data()},
                                                       Sum<Squares>{}, post);
                                            })
      .root();
}

template <typename Number>
Number SparseMatrix<Number>::matrix_scalar_product(const Vector &u, const Vector &v) const
{
  u.require_layout(m(), executor(), "the left vector");
  v.require_layout(n(), executor(), "the right vector");
  return internal::wait_for_result<double>(executor(), [&](const auto &post) {
    multiply(product_form(), v.data(), DotWith<Number>{u.data()}, Sum<double>{}, post);
  });
}

template void SparseMatrix<float>::vmult(Vector &, const Vector &) const;
template void SparseMatrix<float>::vmult_add(Vector &, const Vector &) const;
template void SparseMatrix<float>::Tvmult(Vector &, const Vector &) const;
template void SparseMatrix<float>::Tvmult_add(Vector &, const Vector &) const;
template void SparseMatrix<float>::require_operands(const Vector &, const Vector &) const;
template float SparseMatrix<float>::residual(Vector &, const Vector &, const Vector &) const;
template float SparseMatrix<float>::matrix_scalar_product(const Vector &, const Vector &) const;
template void SparseMatrix<double>::vmult(Vector &, const Vector &) const;
template void SparseMatrix<double>::vmult_add(Vector &, const Vector &) const;
template void SparseMatrix<double>::Tvmult(Vector &, const Vector &) const;
template void SparseMatrix<double>::Tvmult_add(Vector &, const Vector &) const;
template void SparseMatrix<double>::require_operands(const Vector &, const Vector &) const;
template double SparseMatrix<double>::residual(Vector &, const Vector &, const Vector &) const;
template double SparseMatrix<double>::matrix_scalar_product(const Vector &, const Vector &) const;
} // namespace fela::CUDAWrappers
