#pragma once

#include <fela/base/parallel.h>
#include <fela/lac/entry_functions.h>

#include <cstddef>

/// deal.II's vector kernels on plain device arrays. They keep its names and arguments but launch themselves:
/// write `add_aV(u, a, v, n)` where deal.II has `add_aV<<<blocks, threads>>>(u, a, v, n)`. All are queued.
/// Reductions overwrite `*result`, in device memory, and repeat bit for bit.
namespace fela::LinearAlgebra::CUDAWrappers::kernel
{
using size_type = std::size_t;

/// For vector_bin_op().
/// @{
template <typename Number>
using Binop_Addition = Sum<Number>;
template <typename Number>
using Binop_Max = Max<Number>;
template <typename Number>
using Binop_Min = Min<Number>;
/// @}

/// a - b, for vector_bin_op().
template <typename Number>
struct Binop_Subtraction
{
  FELA_HOST_DEVICE Number operator()(Number a, Number b) const { return a - b; }
};

/// What a reduction takes of each entry, and how it combines them.
template <typename EntryFunction, typename ReductionOperator>
struct Reduction
{
  using Term = EntryFunction;
  using Operator = ReductionOperator;
};

/// As Max, but an empty vector gives 0.
struct LargestMagnitude : Max<double>
{
  FELA_HOST_DEVICE static double identity() { return 0; }
};

/// For reduction(), and the last for double_vector_reduction().
/// @{
template <typename Number>
using ElemSum = Reduction<entry::Value, Sum<double>>;
template <typename Number>
using L1Norm = Reduction<entry::Magnitude, Sum<double>>;
template <typename Number>
using LInfty = Reduction<entry::Magnitude, LargestMagnitude>;
template <typename Number>
using DotProduct = Reduction<entry::Dot, Sum<double>>;
/// @}

namespace bodies
{
template <typename Number>
struct StoreResult
{
  Number *result;
  FELA_HOST_DEVICE void operator()(double total) const { *result = static_cast<Number>(total); }
};

struct TakeSecond
{
  template <typename Number>
  FELA_HOST_DEVICE Number operator()(Number, Number b) const
  {
    return b;
  }
};

template <typename Binop>
struct Apply
{
  template <typename Number>
  FELA_HOST_DEVICE void operator()(Number &u, Number v) const
  {
    u = Binop{}(u, v);
  }
};

template <typename Number, typename IndexType, typename Binop>
struct Scatter
{
  const IndexType *indices;
  Number *u;
  const Number *v;
  FELA_HOST_DEVICE void operator()(size_type i) const { u[indices[i]] = Binop{}(u[indices[i]], v[i]); }
};

template <typename Number>
struct Gather
{
  const Number *v;
  template <typename IndexType>
  FELA_HOST_DEVICE void operator()(Number &u, IndexType index) const
  {
    u = v[index];
  }
};

/// Calls `launch` with the body of add_and_dot, which must see the new u where w is u.
template <typename Number, typename Launch>
auto with_add_and_dot(Number *u, const Number *v, const Number *w, Number a, const Launch &launch)
{
  const entry::AddAndDot<Number> function{a};
  return w == u ? launch(entrywise(function, u, v)) : launch(entrywise(function, u, v, w));
}
} // namespace bodies

/// u = s.
template <typename Number>
void set(Number *u, Number s, size_type n, const Executor &executor = default_executor())
{
  parallel_for(executor, n, entrywise(entry::Set<Number>{s}, u));
}

/// u *= a.
template <typename Number>
void vec_scale(Number *u, Number a, size_type n, const Executor &executor = default_executor())
{
  parallel_for(executor, n, entrywise(entry::Scale<Number>{a}, u));
}

/// u += a.
template <typename Number>
void vec_add(Number *u, Number a, size_type n, const Executor &executor = default_executor())
{
  parallel_for(executor, n, entrywise(entry::Shift<Number>{a}, u));
}

/// u = a v.
template <typename Number>
void equ(Number *u, Number a, const Number *v, size_type n, const Executor &executor = default_executor())
{
  parallel_for(executor, n, entrywise(entry::Scale<Number>{a}, u, v));
}

/// u = s u + a v. With s = 0 the old values are not read.
template <typename Number>
void sadd(Number s, Number *u, Number a, const Number *v, size_type n,
          const Executor &executor = default_executor())
{
  if (s == 0)
    equ(u, a, v, n, executor);
  else
    parallel_for(executor, n, entrywise(entry::Combine<Number>{s, a}, u, v));
}

/// u += a v.
template <typename Number>
void add_aV(Number *u, Number a, const Number *v, size_type n, const Executor &executor = default_executor())
{
  sadd(Number{1}, u, a, v, n, executor);
}

/// u += a v + b w.
template <typename Number>
void add_aVbW(Number *u, Number a, const Number *v, Number b, const Number *w, size_type n,
              const Executor &executor = default_executor())
{
  parallel_for(executor, n, entrywise(entry::Combine<Number>{1, a, b}, u, v, w));
}

/// u[i] *= v[i].
template <typename Number>
void scale(Number *u, const Number *v, size_type n, const Executor &executor = default_executor())
{
  parallel_for(executor, n, entrywise(entry::Multiply{}, u, v));
}

/// u[i] = Binop(u[i], v[i]).
template <typename Number, template <typename> class Binop>
void vector_bin_op(Number *u, const Number *v, size_type n, const Executor &executor = default_executor())
{
  parallel_for(executor, n, entrywise(bodies::Apply<Binop<Number>>{}, u, v));
}

/// u[mask[i]] = Binop(u[mask[i]], v[i]). The indices must all differ.
template <typename Number, template <typename> class Binop, typename IndexType>
void masked_vector_bin_op(const IndexType *mask, Number *u, const Number *v, size_type n,
                          const Executor &executor = default_executor())
{
  parallel_for(executor, n, bodies::Scatter<Number, IndexType, Binop<Number>>{mask, u, v});
}

/// u[indices[i]] = v[i]. The indices must all differ.
template <typename Number, typename IndexType>
void set_permutated(const IndexType *indices, Number *u, const Number *v, size_type n,
                    const Executor &executor = default_executor())
{
  parallel_for(executor, n, bodies::Scatter<Number, IndexType, bodies::TakeSecond>{indices, u, v});
}

/// u[indices[i]] += v[i]. The indices must all differ.
template <typename Number, typename IndexType>
void add_permutated(const IndexType *indices, Number *u, const Number *v, size_type n,
                    const Executor &executor = default_executor())
{
  masked_vector_bin_op<Number, Sum>(indices, u, v, n, executor);
}

/// u[i] = v[indices[i]].
template <typename Number, typename IndexType>
void gather(Number *u, const IndexType *indices, const Number *v, size_type n,
            const Executor &executor = default_executor())
{
  parallel_for(executor, n, entrywise(bodies::Gather<Number>{v}, u, indices));
}

/// Reduces one array by ElemSum, L1Norm or LInfty.
template <typename Number, typename Operation>
void reduction(Number *result, const Number *v, size_type n, const Executor &executor = default_executor())
{
  parallel_reduce(executor, n, entrywise(typename Operation::Term{}, v), typename Operation::Operator{},
                  bodies::StoreResult<Number>{result});
}

/// Reduces two arrays by DotProduct.
template <typename Number, typename Operation>
void double_vector_reduction(Number *result, const Number *u, const Number *v, size_type n,
                             const Executor &executor = default_executor())
{
  parallel_reduce(executor, n, entrywise(typename Operation::Term{}, u, v), typename Operation::Operator{},
                  bodies::StoreResult<Number>{result});
}

/// u += a v, and then *result = u · w.
template <typename Number>
void add_and_dot(Number *result, Number *u, const Number *v, const Number *w, Number a, size_type n,
                 const Executor &executor = default_executor())
{
  bodies::with_add_and_dot(u, v, w, a, [&](const auto &body) {
    parallel_reduce(executor, n, body, Sum<double>{}, bodies::StoreResult<Number>{result});
  });
}
} // namespace fela::LinearAlgebra::CUDAWrappers::kernel
