#include <fela/lac/distributed/vector.h>
#include <fela/lac/kernels.h>

#include <cmath>

namespace fela::LinearAlgebra::distributed
{
namespace
{
namespace kernel = CUDAWrappers::kernel;

struct ScaledPower
{
  double scale;
  double p;
  FELA_HOST_DEVICE double operator()(double u) const { return std::pow(std::abs(u) / scale, p); }
};

/// Reduces over the owned entries of all ranks.
template <typename Number, typename Body, typename Operator>
auto reduce(const Vector<Number> &v, const Body &body, const Operator &op)
{
  return v.get_mpi_communicator().reduce(parallel_reduce(v.executor(), v.locally_owned_size(), body, op), op);
}
} // namespace

template <typename Number>
void Vector<Number>::adopt(std::shared_ptr<const Partitioner> partitioner)
{
  layout = std::move(partitioner);
  owned_part = DeviceVector<Number>::part_of(entries, 0, layout->locally_owned_size());
  local_part = DeviceVector<Number>::part_of(entries, 0, entries.size());
  ghosts_are_copies = false;
}

template <typename Number>
Vector<Number> Vector<Number>::wrap(std::shared_ptr<const Partitioner> partitioner, Number *local_values)
{
  require(partitioner != nullptr, "the partitioner is a null pointer");
  Vector v;
  v.entries =
      DeviceVector<Number>::wrap(local_values, partitioner->n_local_indices(), partitioner->executor());
  v.adopt(std::move(partitioner));
  return v;
}

template <typename Number>
void Vector<Number>::reinit(std::shared_ptr<const Partitioner> partitioner, bool omit_zeroing_entries)
{
  require(partitioner != nullptr, "the partitioner is a null pointer");
  under_way = {};
  if (!layout || entries.size() != partitioner->n_local_indices() || executor() != partitioner->executor())
    entries = DeviceVector<Number>(Buffer<Number>(partitioner->n_local_indices(), partitioner->executor()));
  adopt(std::move(partitioner));
  if (!omit_zeroing_entries)
    owned_part = Number{0};
  zero_out_ghost_values();
}

template <typename Number>
void Vector<Number>::reinit(size_type size, bool omit_zeroing_entries)
{
  reinit(std::make_shared<Partitioner>(size, executor()), omit_zeroing_entries);
}

template <typename Number>
void Vector<Number>::reinit(const IndexSet &owned, const Communicator &communicator)
{
  reinit(owned, IndexSet(), communicator);
}

template <typename Number>
void Vector<Number>::reinit(const IndexSet &owned, const IndexSet &ghosts, const Communicator &communicator)
{
  reinit(std::make_shared<Partitioner>(owned, ghosts, communicator, executor()));
}

template <typename Number>
Vector<Number>::Vector(const Vector &other)
{
  if (!other.layout)
    return;
  reinit(other, true);
  owned_part = other.owned_part;
}

template <typename Number>
Vector<Number> &
Vector<Number>::operator=(const Vector &other) // NOLINT(*-self-assignment): a copy onto itself
{
  return operator= <Number>(other);
}

template <typename Number>
template <typename OtherNumber>
Vector<Number> &Vector<Number>::operator=(const Vector<OtherNumber> &other)
{
  const bool wants_copies = ghosts_are_copies || other.has_ghost_elements();
  if (!layout || !layout->has_same_owners(*other.get_partitioner()) || executor() != other.executor())
    reinit(other, true);
  owned_part = other.owned();
  wants_copies ? update_ghost_values() : zero_out_ghost_values();
  return *this;
}

template <typename Number>
Vector<Number> &Vector<Number>::operator=(Number s)
{
  owned_part = s;
  if (s == 0)
    zero_out_ghost_values();
  return refresh_ghosts();
}

template <typename Number>
void Vector<Number>::swap(Vector &other) noexcept
{
  layout.swap(other.layout);
  entries.swap(other.entries);
  owned_part.swap(other.owned_part);
  local_part.swap(other.local_part);
  std::swap(ghosts_are_copies, other.ghosts_are_copies);
  std::swap(under_way, other.under_way);
}

template <typename Number>
const std::shared_ptr<const Partitioner> &Vector<Number>::get_partitioner() const
{
  if (layout)
    return layout;
  static const auto *empty = new std::shared_ptr<const Partitioner>(std::make_shared<Partitioner>());
  return *empty;
}

template <typename Number>
void Vector<Number>::require_owners(const Partitioner &expected, const char *role) const
{
  require(size() == expected.size(), role, " has ", size(), " entries where ", expected.size(),
          " are needed");
  require(get_partitioner()->has_same_owners(expected), role,
          " is shared out among the ranks in another way");
}

template <typename Number>
const DeviceVector<Number> &Vector<Number>::operand(const Vector &v) const
{
  v.require_owners(*get_partitioner(), "the other vector");
  v.owned_part.require_layout(locally_owned_size(), executor(), "the other vector");
  return v.owned_part;
}

template <typename Number>
void Vector<Number>::update_ghost_values() const
{
  update_ghost_values_start();
  update_ghost_values_finish();
}

template <typename Number>
void Vector<Number>::update_ghost_values_start() const
{
  under_way.finish();
  under_way = get_partitioner()->update_ghosts_start(data(), ghost_values());
}

template <typename Number>
void Vector<Number>::update_ghost_values_finish() const
{
  under_way.finish();
  ghosts_are_copies = true;
}

template <typename Number>
void Vector<Number>::compress(VectorOperation::values operation)
{
  compress_start(operation);
  compress_finish();
}

template <typename Number>
void Vector<Number>::compress_start(VectorOperation::values operation)
{
  require(operation != VectorOperation::add || !ghosts_are_copies,
          "compress(add) would add copies of the owners' values to them: call zero_out_ghost_values() before "
          "contributing");
  under_way.finish();
  under_way = get_partitioner()->compress_start(operation, data(), ghost_values());
}

template <typename Number>
void Vector<Number>::compress_finish(VectorOperation::values)
{
  under_way.finish();
  ghosts_are_copies = false;
}

template <typename Number>
void Vector<Number>::zero_out_ghost_values() const
{
  executor().fill_bytes(ghost_values(), 0, (entries.size() - locally_owned_size()) * sizeof(Number));
  ghosts_are_copies = false;
}

template <typename Number>
Vector<Number> &Vector<Number>::refresh_ghosts()
{
  if (ghosts_are_copies)
    update_ghost_values();
  return *this;
}

template <typename Number>
Vector<Number> &Vector<Number>::operator*=(Number factor)
{
  owned_part *= factor;
  return refresh_ghosts();
}

template <typename Number>
Vector<Number> &Vector<Number>::operator/=(Number divisor)
{
  owned_part /= divisor;
  return refresh_ghosts();
}

template <typename Number>
Vector<Number> &Vector<Number>::operator+=(const Vector &v)
{
  owned_part += operand(v);
  return refresh_ghosts();
}

template <typename Number>
Vector<Number> &Vector<Number>::operator-=(const Vector &v)
{
  owned_part -= operand(v);
  return refresh_ghosts();
}

template <typename Number>
void Vector<Number>::add(Number a)
{
  owned_part.add(a);
  refresh_ghosts();
}

template <typename Number>
void Vector<Number>::add(Number a, const Vector &v)
{
  owned_part.add(a, operand(v));
  refresh_ghosts();
}

template <typename Number>
void Vector<Number>::add(Number a, const Vector &v, Number b, const Vector &w)
{
  owned_part.add(a, operand(v), b, operand(w));
  refresh_ghosts();
}

template <typename Number>
void Vector<Number>::sadd(Number s, Number a, const Vector &v)
{
  owned_part.sadd(s, a, operand(v));
  refresh_ghosts();
}

template <typename Number>
void Vector<Number>::equ(Number a, const Vector &v)
{
  owned_part.equ(a, operand(v));
  refresh_ghosts();
}

template <typename Number>
void Vector<Number>::scale(const Vector &factors)
{
  owned_part.scale(operand(factors));
  refresh_ghosts();
}

template <typename Number>
Number Vector<Number>::operator*(const Vector &v) const
{
  return reduce(*this, entrywise(entry::Dot{}, data(), operand(v).data()), Sum<double>{});
}

template <typename Number>
Number Vector<Number>::add_and_dot(Number a, const Vector &v, const Vector &w)
{
  const double dot =
      kernel::bodies::with_add_and_dot(data(), operand(v).data(), operand(w).data(), a,
                                       [&](const auto &body) { return reduce(*this, body, Sum<double>{}); });
  refresh_ghosts();
  return dot;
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
  return reduce(*this, entrywise(entry::Value{}, data()), Sum<double>{}) / static_cast<double>(size());
}

template <typename Number>
Number Vector<Number>::l1_norm() const
{
  return reduce(*this, entrywise(entry::Magnitude{}, data()), Sum<double>{});
}

template <typename Number>
Number Vector<Number>::l2_norm() const
{
  return reduce(*this, entrywise(entry::Square{}, data()), Sum<Squares>{}).root();
}

template <typename Number>
Number Vector<Number>::lp_norm(Number p) const
{
  require(p > 0, "there is no lp norm for p = ", p);
  const double largest = linfty_norm();
  if (largest == 0 || !std::isfinite(largest))
    return largest;
  return largest *
         std::pow(reduce(*this, entrywise(ScaledPower{largest, p}, data()), Sum<double>{}), 1.0 / p);
}

template <typename Number>
Number Vector<Number>::linfty_norm() const
{
  return get_mpi_communicator().max(owned_part.linfty_norm());
}

template class Vector<float>;
template class Vector<double>;
template Vector<float> &Vector<float>::operator=(const Vector<double> &);
template Vector<double> &Vector<double>::operator=(const Vector<float> &);
} // namespace fela::LinearAlgebra::distributed
