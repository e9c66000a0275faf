#include "preconditioners/incomplete/eliminate.h"
#include "preconditioners/incomplete/sweeps.h"

#include <fela/preconditioners/incomplete_factorisation.h>

#include <optional>

namespace fela
{
using namespace internal;

template <typename Number, bool is_cholesky>
struct IncompleteFactorisation<Number, is_cholesky>::Storage
{
  Stages stages;
  TrianglePair triangles;
  Sweeps<Number> sweeps;
  double shift;
  std::optional<TrianglePair> transposed{};
};

template <typename Number, bool is_cholesky>
void IncompleteFactorisation<Number, is_cholesky>::initialize(const Matrix &A, const AdditionalData &data)
{
  storage.reset();
  require(A.m() == A.n(), "an incomplete factorisation needs a square matrix, not ", A.m(), " x ", A.n());
  require(!is_cholesky || A.is_symmetric(),
          "incomplete Cholesky needs a symmetric matrix with finite entries");
  Stages stages(*A.csr().pattern, data.order);
  IncompleteFactors<Number> factors = eliminate(A.csr(), stages, is_cholesky);

  // Sweeps by colour are bound by bytes. Those by level are bound by delays, and would gain nothing.
  const bool in_float =
      data.order == EliminationOrder::multicolour && fits_in_float(factors.triangles.values);
  TrianglePair triangles{{factors.triangles, stages, Side::lower, in_float},
                         {factors.triangles, stages, Side::upper, in_float}};
  storage = std::make_shared<Storage>(
      Storage{std::move(stages), std::move(triangles), Sweeps(std::move(factors.pivots)), factors.shift});
}

template <typename Number, bool is_cholesky>
void IncompleteFactorisation<Number, is_cholesky>::solve(Vector &dst, const Vector &src,
                                                         bool transposed) const
{
  Storage &s = stored();
  src.require_layout(m(), s.stages.executor(), "the preconditioned vector");
  dst.require_layout(m(), s.stages.executor(), "the preconditioner's result");
  const auto lock = s.stages.executor().lock();
  if (transposed && !s.transposed)
    s.transposed = {s.triangles.upper.transposed(s.stages), s.triangles.lower.transposed(s.stages)};
  s.sweeps.solve(s.stages, transposed ? *s.transposed : s.triangles, dst.data(), src.data());
}

template <typename Number, bool is_cholesky>
auto IncompleteFactorisation<Number, is_cholesky>::stored() const -> Storage &
{
  require(storage != nullptr, "the preconditioner has no factors: call initialize() first");
  return *storage;
}

template <typename Number, bool is_cholesky>
double IncompleteFactorisation<Number, is_cholesky>::shift() const
{
  return stored().shift;
}

template <typename Number, bool is_cholesky>
std::size_t IncompleteFactorisation<Number, is_cholesky>::n_stages() const
{
  return stored().stages.count;
}

template <typename Number, bool is_cholesky>
std::vector<Index> IncompleteFactorisation<Number, is_cholesky>::elimination_sequence() const
{
  std::vector<Index> rows = stored().stages.row_of_slot.to_host();
  std::erase(rows, -1);
  return rows;
}

template <typename Number, bool is_cholesky>
std::size_t IncompleteFactorisation<Number, is_cholesky>::m() const
{
  return storage ? storage->stages.slot_of_row.size() : 0;
}

template <typename Number, bool is_cholesky>
std::size_t IncompleteFactorisation<Number, is_cholesky>::memory_consumption() const
{
  if (!storage)
    return 0;
  const Storage &s = *storage;
  return s.stages.bytes() + s.triangles.bytes() + s.sweeps.bytes() +
         (s.transposed ? s.transposed->bytes() : 0);
}

template class IncompleteFactorisation<float, false>;
template class IncompleteFactorisation<float, true>;
template class IncompleteFactorisation<double, false>;
template class IncompleteFactorisation<double, true>;
} // namespace fela
