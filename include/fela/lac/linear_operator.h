#pragma once

#include <fela/lac/block_vector.h>

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

/// @file
/// Matrices, preconditioners and solvers combined like the symbols of a formula, in deal.II's words. Nothing
/// is computed until vmult. Matrices, solvers and preconditioners are borrowed, unless they are passed as
/// temporaries; operators are copied. Copies share work vectors, so they serve one thread at a time.

namespace fela
{
namespace internal
{
/// The sizes of a vector's blocks. A plain vector has one.
using Shape = std::vector<std::size_t>;

template <typename VectorType>
concept HasBlocks = requires(const VectorType &v) { v.block_sizes(); };

inline void require_shape(const Shape &shape, const Shape &expected, const char *role)
{
  if (shape != expected)
    throw InvalidInput(concatenate(role, " has the size ", describe_sizes(shape), " where ",
                                   describe_sizes(expected), " is needed"));
}

template <typename VectorType>
Shape shape_of(const VectorType &v)
{
  if constexpr (HasBlocks<VectorType>)
    return v.block_sizes();
  else
    return {v.size()};
}

/// Leaves a vector that fits as it is, and else makes it anew.
template <typename VectorType>
VectorType &fit(VectorType &v, const Shape &shape, const Executor &executor)
{
  if (shape_of(v) == shape && v.executor() == executor)
    return v;
  if constexpr (HasBlocks<VectorType>)
    return v = VectorType(shape, executor);
  else
    return v = VectorType(shape[0], executor);
}

/// Owns a temporary, and borrows anything else.
template <typename T>
std::shared_ptr<std::remove_reference_t<T>> hold(T &&object)
{
  if constexpr (std::is_lvalue_reference_v<T>)
    return {std::shared_ptr<void>(), &object};
  else
    return std::make_shared<T>(std::forward<T>(object));
}
} // namespace internal

/// A linear map on DeviceVector or on BlockVector, known by its action.
template <typename VectorType = DeviceVector<double>>
class LinearOperator
{
public:
  using value_type = typename VectorType::value_type;
  using Shape = internal::Shape;

  /// Sets dst to the product with src or with its transpose, or adds that to dst.
  using Action = std::function<void(VectorType &dst, const VectorType &src, bool transposed, bool adds)>;

  /// From an action of your own. `may_be_replayed` is what fela::is_replayable() will say of it.
  LinearOperator(Shape range_shape, Shape domain_shape, bool may_be_replayed, Action what_it_does)
      : range_sizes(std::move(range_shape)), domain_sizes(std::move(domain_shape)),
        replayable(may_be_replayed), action(std::move(what_it_does))
  {}

  /// From `product(dst, src, transposed)`, which cannot add.
  template <typename Product>
  static LinearOperator overwriting(Shape range_shape, Shape domain_shape, bool may_be_replayed,
                                    const Product &product)
  {
    return {std::move(range_shape), std::move(domain_shape), may_be_replayed,
            [product, work = Work()](VectorType &dst, const VectorType &src, bool transposed, bool adds) {
              VectorType &result = adds ? work.get(transposed, internal::shape_of(dst), dst.executor()) : dst;
              product(result, src, transposed);
              if (adds)
                dst += result;
            }};
  }

  /// Checks the vectors and calls the action.
  void apply(VectorType &dst, const VectorType &src, bool transposed, bool adds) const
  {
    internal::require_shape(internal::shape_of(dst), transposed ? domain() : range(),
                            "the operator's result");
    internal::require_shape(internal::shape_of(src), transposed ? range() : domain(),
                            "the operator's argument");
    require(&dst != &src, "an operator cannot overwrite its argument");
    action(dst, src, transposed, adds);
  }

  /// dst = A src, dst += A src, and the same with the transpose.
  /// @{
  void vmult(VectorType &dst, const VectorType &src) const { apply(dst, src, false, false); }
  void vmult_add(VectorType &dst, const VectorType &src) const { apply(dst, src, false, true); }
  void Tvmult(VectorType &dst, const VectorType &src) const { apply(dst, src, true, false); }
  void Tvmult_add(VectorType &dst, const VectorType &src) const { apply(dst, src, true, true); }
  /// @}

  /// The product, as a new vector.
  VectorType operator*(const VectorType &src) const
  {
    VectorType dst;
    vmult(internal::fit(dst, range(), src.executor()), src);
    return dst;
  }

  const Shape &range() const { return range_sizes; }               ///< The block sizes of the result.
  const Shape &domain() const { return domain_sizes; }             ///< Those of the argument.
  std::size_t m() const { return internal::total_size(range()); }  ///< Rows in all.
  std::size_t n() const { return internal::total_size(domain()); } ///< Columns in all.
  bool is_replayable() const { return replayable; }

  /// Intermediate results, which keep their memory between calls. Each direction has its own.
  class Work
  {
  public:
    VectorType &get(bool transposed, const Shape &shape, const Executor &executor) const
    {
      return internal::fit(transposed ? vectors->second : vectors->first, shape, executor);
    }

  private:
    using Pair = std::pair<VectorType, VectorType>;
    std::shared_ptr<Pair> vectors = std::make_shared<Pair>();
  };

private:
  Shape range_sizes, domain_sizes;
  bool replayable;
  Action action;
};

namespace internal
{
/// As hold(), but an operator is copied.
template <typename VectorType, typename T>
auto hold_unless_operator(T &&object)
{
  if constexpr (std::is_base_of_v<LinearOperator<VectorType>, std::remove_cvref_t<T>>)
    return hold(LinearOperator<VectorType>(object));
  else
    return hold(std::forward<T>(object));
}

template <typename VectorType, typename Matrix>
LinearOperator<VectorType> wrap_operator(const Shape &range, const Shape &domain,
                                         const std::shared_ptr<Matrix> &A)
{
  auto plain = LinearOperator<VectorType>::overwriting(
      range, domain, is_replayable(*A), [A](VectorType &dst, const VectorType &src, bool transposed) {
        if (!transposed)
          A->vmult(dst, src);
        else if constexpr (requires { A->Tvmult(dst, src); })
          A->Tvmult(dst, src);
        else
          throw InvalidInput("cannot transpose an operator that has no Tvmult");
      });
  if constexpr (requires(VectorType &v) { A->vmult_add(v, v), A->Tvmult_add(v, v); })
    return {range, domain, plain.is_replayable(),
            [A, plain](auto &dst, const auto &src, bool transposed, bool adds) {
              if (adds)
                return transposed ? A->Tvmult_add(dst, src) : A->vmult_add(dst, src);
              plain.apply(dst, src, transposed, false);
            }};
  else
    return plain;
}

/// The range and domain of a matrix or operator.
template <typename VectorType, typename Matrix>
std::pair<Shape, Shape> shapes_of(const Matrix &A)
{
  if constexpr (std::is_base_of_v<LinearOperator<VectorType>, Matrix>)
    return {A.range(), A.domain()};
  else if constexpr (HasBlocks<VectorType>)
    return {A.row_sizes(), A.column_sizes()};
  else
    return {Shape{A.m()}, Shape{A.n()}};
}

/// The caller's choice of vector, or for void the one that suits the matrix.
template <typename VectorType, typename Matrix>
struct VectorFor : std::type_identity<VectorType>
{};

template <typename Matrix>
struct VectorFor<void, Matrix>
{
  using Number = typename Matrix::value_type;
  static constexpr bool has_blocks = std::is_base_of_v<LinearOperator<BlockVector<Number>>, Matrix> ||
                                     requires(const Matrix &A) { A.row_sizes(); };
  using type = std::conditional_t<has_blocks, BlockVector<Number>, DeviceVector<Number>>;
};
} // namespace internal

/// Anything with `vmult`, such as a preconditioner, with the sizes of `exemplar`.
template <typename VectorType = void, typename Exemplar, typename Matrix>
auto linear_operator(const Exemplar &exemplar, Matrix &&A)
{
  using Vector = typename internal::VectorFor<VectorType, Exemplar>::type;
  const auto [range, domain] = internal::shapes_of<Vector>(exemplar);
  return internal::wrap_operator<Vector>(range, domain,
                                         internal::hold_unless_operator<Vector>(std::forward<Matrix>(A)));
}

/// Anything with `vmult`, `m` and `n`. Name the vector type if it has no `value_type`.
template <typename VectorType = void, typename Matrix>
auto linear_operator(Matrix &&A)
{
  return linear_operator<VectorType>(A, std::forward<Matrix>(A));
}

/// The identity on the range of A.
template <typename V>
LinearOperator<V> identity_operator(const LinearOperator<V> &A)
{
  return {A.range(), A.range(), true,
          [](V &dst, const V &src, bool, bool adds) { dst.sadd(adds ? 1 : 0, src); }};
}

/// Zero, with the sizes of A.
template <typename V>
LinearOperator<V> null_operator(const LinearOperator<V> &A)
{
  return {A.range(), A.domain(), true, [](V &dst, const V &, bool, bool adds) {
            if (!adds)
              dst = 0;
          }};
}

/// Aᵀ.
template <typename V>
LinearOperator<V> transpose_operator(const LinearOperator<V> &A)
{
  return {A.domain(), A.range(), A.is_replayable(),
          [A](V &dst, const V &src, bool transposed, bool adds) { A.apply(dst, src, !transposed, adds); }};
}

/// A + B. Throws InvalidInput unless their sizes agree.
template <typename V>
LinearOperator<V> operator+(const LinearOperator<V> &A, const LinearOperator<V> &B)
{
  internal::require_shape(B.range(), A.range(), "the second term's range");
  internal::require_shape(B.domain(), A.domain(), "the second term's domain");
  return {A.range(), A.domain(), A.is_replayable() && B.is_replayable(),
          [A, B](V &dst, const V &src, bool transposed, bool adds) {
            A.apply(dst, src, transposed, adds);
            B.apply(dst, src, transposed, true);
          }};
}

/// A multiple of A.
template <typename V>
LinearOperator<V> operator*(typename V::value_type factor, const LinearOperator<V> &A)
{
  return {A.range(), A.domain(), A.is_replayable(),
          [factor, A, work = typename LinearOperator<V>::Work()](V &dst, const V &src, bool transposed,
                                                                 bool adds) {
            V &product = adds ? work.get(transposed, internal::shape_of(dst), dst.executor()) : dst;
            A.apply(product, src, transposed, false);
            dst.sadd(adds ? 1 : 0, factor, product);
          }};
}

/// A multiple of A.
template <typename V>
LinearOperator<V> operator*(const LinearOperator<V> &A, typename V::value_type factor)
{
  return factor * A;
}

/// A - B. Throws InvalidInput unless their sizes agree.
template <typename V>
LinearOperator<V> operator-(const LinearOperator<V> &A, const LinearOperator<V> &B)
{
  return A + -1 * B;
}

/// B first, and then A. Throws InvalidInput unless A takes what B returns.
template <typename V>
LinearOperator<V> operator*(const LinearOperator<V> &A, const LinearOperator<V> &B)
{
  internal::require_shape(B.range(), A.domain(), "the second factor's range");
  return {
      A.range(), B.domain(), A.is_replayable() && B.is_replayable(),
      [A, B, work = typename LinearOperator<V>::Work()](V &dst, const V &src, bool transposed, bool adds) {
        V &between = work.get(transposed, B.range(), src.executor());
        (transposed ? A : B).apply(between, src, transposed, false);
        (transposed ? B : A).apply(dst, between, transposed, adds);
      }};
}
} // namespace fela
