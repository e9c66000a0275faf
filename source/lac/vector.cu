#include <fela/lac/kernels.h>
#include <fela/lac/vector.h>

#include <boost/io/ios_state.hpp>

#include <ostream>

namespace fela::LinearAlgebra::CUDAWrappers
{
namespace
{
template <typename Operation, typename Number>
double reduce(const Vector<Number> &v)
{
  return parallel_reduce(v.executor(), v.size(), entrywise(typename Operation::Term{}, v.data()),
                         typename Operation::Operator{});
}
} // namespace

template <typename Number>
Vector<Number>::Vector(size_type n, const Executor &executor) : entries(Buffer<Number>::zeros(n, executor))
{}

template <typename Number>
Vector<Number>::Vector(std::span<const Number> values, const Executor &executor) : entries(values, executor)
{}

template <typename Number>
void Vector<Number>::require_layout(size_type n, const Executor &expected, const char *role) const
{
  require(size() == n, role, " has ", size(), " entries where ", n, " are needed");
  if (n > 0)
    require_same_executor(executor(), expected);
}

template <typename Number>
const Number *Vector<Number>::operand(const Vector &v) const
{
  v.require_layout(size(), executor(), "the other vector");
  return v.data();
}

template <typename Number>
void Vector<Number>::resize(size_type n, const Executor &new_executor, bool omit_zeroing_entries)
{
  if (entries.is_wrapped())
    require_layout(n, new_executor, "a vector that wraps the caller's memory");
  else if (n != size() || n == 0 || new_executor != executor())
    entries = Buffer<Number>(n, new_executor);
  if (!omit_zeroing_entries)
    *this = Number{0};
}

template <typename Number>
void Vector<Number>::reinit(size_type n, bool omit_zeroing_entries)
{
  resize(n, executor(), omit_zeroing_entries);
}

template <typename Number>
void Vector<Number>::reinit(const Vector &other, bool omit_zeroing_entries)
{
  resize(other.size(), other.executor(), omit_zeroing_entries);
}

template <typename Number>
Vector<Number> &
Vector<Number>::operator=(const Vector &other) // NOLINT(*-self-assignment): both calls allow it
{
  reinit(other, true);
  executor().copy(data(), other.data(), entries.bytes());
  return *this;
}

template <typename Number>
Vector<Number> &Vector<Number>::operator=(Vector &&other) // NOLINT(*-noexcept-move-*)
{
  if (is_part && !other.is_part)
    return *this = other;
  Vector(std::move(other)).swap(*this);
  return *this;
}

template <typename Number>
Vector<Number> Vector<Number>::part_of(Vector &whole, size_type first, size_type n)
{
  require(first <= whole.size() && n <= whole.size() - first, "a vector of ", whole.size(),
          " entries has no ", n, " from ", first, " on");
  Vector part = wrap(whole.data() + first, n, whole.executor());
  part.is_part = true;
  return part;
}

template <typename Number>
template <typename OtherNumber>
Vector<Number> &Vector<Number>::operator=(const Vector<OtherNumber> &other)
{
  resize(other.size(), other.executor(), true);
  parallel_for(executor(), size(), entrywise(entry::Convert{}, data(), other.data()));
  return *this;
}

template <typename Number>
Vector<Number> &Vector<Number>::operator=(Number s)
{
  kernel::set(data(), s, size(), executor());
  return *this;
}

template <typename Number>
Vector<Number> &Vector<Number>::operator*=(Number factor)
{
  kernel::vec_scale(data(), factor, size(), executor());
  return *this;
}

template <typename Number>
Vector<Number> &Vector<Number>::operator/=(Number divisor)
{
  require(divisor != 0, "cannot divide by zero");
  parallel_for(executor(), size(), entrywise(entry::Divide<Number>{divisor}, data()));
  return *this;
}

template <typename Number>
Vector<Number> &Vector<Number>::operator+=(const Vector &v)
{
  add(1, v);
  return *this;
}

template <typename Number>
Vector<Number> &Vector<Number>::operator-=(const Vector &v)
{
  add(-1, v);
  return *this;
}

template <typename Number>
void Vector<Number>::add(Number a)
{
  kernel::vec_add(data(), a, size(), executor());
}

template <typename Number>
void Vector<Number>::add(Number a, const Vector &v)
{
  kernel::add_aV(data(), a, operand(v), size(), executor());
}

template <typename Number>
void Vector<Number>::add(Number a, const Vector &v, Number b, const Vector &w)
{
  kernel::add_aVbW(data(), a, operand(v), b, operand(w), size(), executor());
}

template <typename Number>
void Vector<Number>::sadd(Number s, Number a, const Vector &v)
{
  kernel::sadd(s, data(), a, operand(v), size(), executor());
}

template <typename Number>
void Vector<Number>::equ(Number a, const Vector &v)
{
  kernel::equ(data(), a, operand(v), size(), executor());
}

template <typename Number>
void Vector<Number>::scale(const Vector &factors)
{
  kernel::scale(data(), operand(factors), size(), executor());
}

template <typename Number>
Number Vector<Number>::operator*(const Vector &v) const
{
  return parallel_reduce(executor(), size(), entrywise(entry::Dot{}, data(), operand(v)), Sum<double>{});
}

template <typename Number>
Number Vector<Number>::add_and_dot(Number a, const Vector &v, const Vector &w)
{
  return kernel::bodies::with_add_and_dot(data(), operand(v), operand(w), a, [&](const auto &body) {
    return parallel_reduce(executor(), size(), body, Sum<double>{});
  });
}

template <typename Number>
bool Vector<Number>::all_zero() const
{
  return linfty_norm() == 0;
}

template <typename Number>
Number Vector<Number>::mean_value() const
{
  require(size() > 0, "an empty vector has no mean value");
  return reduce<kernel::ElemSum<Number>>(*this) / static_cast<double>(size());
}

template <typename Number>
Number Vector<Number>::l1_norm() const
{
  return reduce<kernel::L1Norm<Number>>(*this);
}

template <typename Number>
Number Vector<Number>::l2_norm() const
{
  return parallel_reduce(executor(), size(), entrywise(entry::Square{}, data()), Sum<Squares>{}).root();
}

template <typename Number>
Number Vector<Number>::norm_sqr() const
{
  return reduce<kernel::DotProduct<Number>>(*this);
}

template <typename Number>
Number Vector<Number>::linfty_norm() const
{
  return reduce<kernel::LInfty<Number>>(*this);
}

template <typename Number>
void Vector<Number>::print(std::ostream &out, unsigned precision, bool scientific, bool across) const
{
  const boost::io::ios_base_all_saver restore_format(out);
  out.precision(precision);
  out << (scientific ? std::scientific : std::fixed);
  for (const Number value : to_host())
    out << value << (across ? ' ' : '\n');
  if (across)
    out << '\n';
}

template class Vector<float>;
template class Vector<double>;
template Vector<float> &Vector<float>::operator=(const Vector<double> &);
template Vector<double> &Vector<double>::operator=(const Vector<float> &);
} // namespace fela::LinearAlgebra::CUDAWrappers
