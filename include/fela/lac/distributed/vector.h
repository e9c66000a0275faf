#pragma once

#include <fela/lac/operator_ref.h>
#include <fela/lac/partitioner.h>
#include <fela/lac/vector.h>

#include <memory>

namespace fela::LinearAlgebra::distributed
{
/// A vector whose entries are shared out among ranks. Each rank stores those that it owns, and behind them
/// its ghosts. Operations that return a number are collective, and give every rank the same bits.
///
/// The ghosts either hold contributions that compress() will send to their owners, or, after
/// update_ghost_values(), copies of the owners' values. As in deal.II, arithmetic works on the owned entries
/// and keeps such copies up to date. Operands must have the same owners, but may have other ghosts.
template <typename Number>
class Vector
{
public:
  using value_type = Number;
  using real_type = Number;
  using size_type = types::global_dof_index;

  Vector() = default;

  /// Zeros. A plain size means one process.
  /// @{
  explicit Vector(std::shared_ptr<const Partitioner> partitioner) { reinit(std::move(partitioner)); }
  explicit Vector(size_type size) { reinit(size); }
  Vector(const IndexSet &owned, const Communicator &communicator) { reinit(owned, communicator); }
  Vector(const IndexSet &owned, const IndexSet &ghosts, const Communicator &communicator)
  {
    reinit(owned, ghosts, communicator);
  }
  /// @}

  /// Works on the caller's device memory, which has room for the ghosts, without a copy.
  static Vector wrap(std::shared_ptr<const Partitioner> partitioner, Number *local_values);

  /// Copies the owned entries, and zeroes the ghosts.
  Vector(const Vector &other);
  Vector(Vector &&other) noexcept { swap(other); }

  /// Keeps this vector's ghosts if the owners are the same, and else takes over the other's partitioner.
  Vector &operator=(const Vector &other);
  Vector &operator=(Vector &&other) noexcept
  {
    Vector(std::move(other)).swap(*this);
    return *this;
  }

  /// Converts from the other precision.
  template <typename OtherNumber>
  Vector &operator=(const Vector<OtherNumber> &other);

  /// Sets every owned entry. Zero also zeroes the ghosts, as zero_out_ghost_values() does.
  Vector &operator=(Number s);

  /// Takes a new layout, as the constructors do, or another vector's.
  /// @{
  void reinit(std::shared_ptr<const Partitioner> partitioner, bool omit_zeroing_entries = false);
  void reinit(size_type size, bool omit_zeroing_entries = false);
  void reinit(const IndexSet &owned, const Communicator &communicator);
  void reinit(const IndexSet &owned, const IndexSet &ghosts, const Communicator &communicator);

  template <typename OtherNumber>
  void reinit(const Vector<OtherNumber> &other, bool omit_zeroing_entries = false)
  {
    reinit(other.get_partitioner(), omit_zeroing_entries);
  }
  /// @}

  void swap(Vector &other) noexcept;

  /// @name Ghosts
  /// @{

  /// Copies the owners' values to the ghosts. Work between its start and finish overlaps with the messages.
  void update_ghost_values() const;
  void update_ghost_values_start() const;
  void update_ghost_values_finish() const;

  /// See Partitioner::compress_start(). Adding needs ghosts that hold contributions.
  void compress(VectorOperation::values operation);
  void compress_start(VectorOperation::values operation);
  void compress_finish(VectorOperation::values operation = VectorOperation::unknown);

  void zero_out_ghost_values() const;

  /// Whether the ghosts hold copies of the owners' values.
  bool has_ghost_elements() const { return ghosts_are_copies; }
  /// @}

  /// Copies the owned entries and leaves the ghosts alone.
  template <typename OtherNumber>
  void copy_locally_owned_data_from(const Vector<OtherNumber> &other)
  {
    require_owners(*other.get_partitioner(), "the other vector");
    owned_part = other.owned();
  }

  /// Inserts or adds the entries that the host vector stores, whichever ranks own them.
  void import_elements(const ReadWriteVector<Number> &host, VectorOperation::values operation);
  /// deal.II's older name for import_elements().
  void import(const ReadWriteVector<Number> &host, VectorOperation::values operation)
  {
    import_elements(host, operation);
  }

  /// The whole vector, on every rank.
  std::vector<Number> gather() const;

  /// @name The operations of DeviceVector
  /// @{
  Vector &operator*=(Number factor);
  Vector &operator/=(Number divisor);
  Vector &operator+=(const Vector &v);
  Vector &operator-=(const Vector &v);
  void add(Number a);
  void add(Number a, const Vector &v);
  void add(Number a, const Vector &v, Number b, const Vector &w);
  void sadd(Number s, Number a, const Vector &v);
  void sadd(Number s, const Vector &v) { sadd(s, 1, v); }
  void equ(Number a, const Vector &v);
  void scale(const Vector &factors);

  Number operator*(const Vector &v) const;
  Number add_and_dot(Number a, const Vector &v, const Vector &w);
  bool all_zero() const;
  Number mean_value() const;
  Number l1_norm() const;
  Number l2_norm() const;
  Number lp_norm(Number p) const;
  Number norm_sqr() const { return *this * *this; }
  Number linfty_norm() const;
  /// @}

  size_type size() const { return get_partitioner()->size(); }         ///< On all ranks together.
  std::size_t locally_owned_size() const { return owned_part.size(); } ///< Without the ghosts.
  IndexSet locally_owned_elements() const { return get_partitioner()->locally_owned_range(); }
  /// Whether this rank owns a global index.
  bool in_local_range(size_type index) const { return get_partitioner()->in_local_range(index); }
  const std::shared_ptr<const Partitioner> &get_partitioner() const;
  const Communicator &get_mpi_communicator() const { return get_partitioner()->get_mpi_communicator(); }
  const Executor &executor() const { return entries.executor(); }
  std::size_t memory_consumption() const { return sizeof(*this) + entries.size() * sizeof(Number); }

  /// This rank's entries without the ghosts, and with them. Assigning to either copies the values.
  /// @{
  DeviceVector<Number> &owned() { return owned_part; }
  const DeviceVector<Number> &owned() const { return owned_part; }
  DeviceVector<Number> &local() { return local_part; }
  const DeviceVector<Number> &local() const { return local_part; }
  /// @}

  /// Pointers to the device memory of local().
  /// @{
  Number *data() { return entries.data(); }
  const Number *data() const { return entries.data(); }
  Number *get_values() const { return entries.get_values(); }
  /// @}

  /// Throws InvalidInput, naming the vector's role, unless the ranks own the same indices in both.
  void require_owners(const Partitioner &expected, const char *role) const;

private:
  void adopt(std::shared_ptr<const Partitioner> partitioner);
  const DeviceVector<Number> &operand(const Vector &v) const;
  Vector &refresh_ghosts();
  Number *ghost_values() const { return get_values() + locally_owned_size(); }

  std::shared_ptr<const Partitioner> layout; // none for the empty vector, which needs no executor
  DeviceVector<Number> entries;
  DeviceVector<Number> owned_part;
  DeviceVector<Number> local_part;
  mutable bool ghosts_are_copies = false;
  mutable Utilities::MPI::Exchange under_way;
};

template <typename Number>
void swap(Vector<Number> &u, Vector<Number> &v) noexcept
{
  u.swap(v);
}
} // namespace fela::LinearAlgebra::distributed

namespace fela
{
/// A short name for the distributed vector.
template <typename Number>
using DistributedVector = LinearAlgebra::distributed::Vector<Number>;

/// Solvers work on the owned entries.
template <typename Number>
struct VectorAccess<DistributedVector<Number>>
{
  using Vector = DistributedVector<Number>;
  using Flat = DeviceVector<Number>;

  /// Ghosts are left alone, and so do not follow changes: see write_entries().
  static Flat &flat(Vector &v) { return v.owned(); }
  static const Flat &flat(const Vector &v) { return v.owned(); }
  static const Communicator &communicator(const Vector &v) { return v.get_mpi_communicator(); }

  /// An operator's vmult on owned entries. It is given them as they are if it takes only a DeviceVector or
  /// declares `works_on_owned_entries`, and else in vectors that have the model's ghosts, zeroed.
  template <typename Operator>
  static std::function<void(Flat &, const Flat &)> flat_vmult(const Operator &op, const Vector &model)
  {
    if constexpr (requires { model.require_owners(*op.row_partitioner(), ""); })
      model.require_owners(*op.row_partitioner(), "the vector");
    else if constexpr (requires { model.require_owners(op.owners(), ""); })
      internal::require_shared_alike(op.owners(), model);
    if constexpr (works_on_owned_entries<Operator> || !requires(Vector &v) { op.vmult(v, model); })
      return [&op](Flat &dst, const Flat &src) { op.vmult(dst, src); };
    else
      return with_ghosts([&op](Vector &dst, const Vector &src) { op.vmult(dst, src); }, model);
  }

private:
  static std::function<void(Flat &, const Flat &)>
  with_ghosts(std::function<void(Vector &, const Vector &)> vmult, const Vector &model);
};
} // namespace fela
