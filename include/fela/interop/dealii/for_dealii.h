#pragma once

#include <fela/lac/block_vector.h>
#include <fela/lac/distributed/vector.h>
#include <fela/lac/read_write_vector.h>

#include <deal.II/base/config.h>
#include <deal.II/base/index_set.h>
#include <deal.II/base/mpi.h>
#include <deal.II/lac/affine_constraints.h>
#include <deal.II/lac/linear_operator.h>
#include <deal.II/lac/vector_memory.templates.h>

namespace fela
{
namespace internal
{
#if DEAL_II_VERSION_GTE(9, 7, 0)
using Observable = dealii::EnableObserverPointer;
#else
using Observable = dealii::Subscriptor;
#endif

template <typename T>
concept OwnVector = requires(T &v) { v.add_and_dot(1, v, v); };
} // namespace internal

/// One of Fela's matrices, operators or preconditioners, with the base class that deal.II's observing
/// pointers ask for.
template <typename Base>
class ForDealII : public Base, public internal::Observable
{
public:
  using Base::Base;
  ForDealII() = default;
  explicit ForDealII(Base &&base) : Base(std::move(base)) {}

  /// linear_operator() needs it even of an operator that has none. That throws only when it is called.
  template <typename Vector>
  void Tvmult(Vector &dst, const Vector &src) const
  {
    if constexpr (requires(const Base &op) { op.Tvmult(dst, src); })
      Base::Tvmult(dst, src);
    else
      throw InvalidInput("the operator has no transposed product");
  }
};

/// A device, block or distributed vector, with what deal.II's solvers ask of a vector beyond its arithmetic.
template <internal::OwnVector Base>
class ForDealII<Base> : public Base
{
  static constexpr bool is_distributed = requires(const Base &v) { v.get_partitioner(); };

public:
  using value_type = typename Base::value_type;
  using size_type = dealii::types::global_dof_index;

  /// An entry that can only be set, with a transfer of its own.
  struct Entry
  {
    void operator=(value_type value) const { vector.set_entries({index}, value); }

    ForDealII &vector;
    size_type index;
  };

  using Base::Base;
  using Base::operator=;
  ForDealII() = default;
  explicit ForDealII(Base base) : Base(std::move(base)) {}

  friend void swap(ForDealII &u, ForDealII &v) noexcept { u.swap(v); }

  MPI_Comm get_mpi_communicator() const
  {
    if constexpr (is_distributed && std::is_convertible_v<Communicator, MPI_Comm>)
      return Base::get_mpi_communicator();
    else
      return MPI_COMM_SELF;
  }

  /// Takes deal.II's VectorOperation or Fela's.
  template <typename Operation>
  void compress([[maybe_unused]] Operation operation)
  {
    if constexpr (is_distributed)
      Base::compress(static_cast<VectorOperation::values>(operation));
  }

  dealii::IndexSet locally_owned_elements() const
  {
    dealii::IndexSet owned(this->size());
    owned.add_range(first_owned(), first_owned() + VectorAccess<Base>::flat(*this).size());
    return owned;
  }

  Entry operator()(size_type index) { return {*this, index}; }

  /// Sets those of the entries that this rank owns.
  void set_entries(const std::vector<size_type> &indices, value_type value)
  {
    // Not collective, so it must leave the state of the ghosts alone, on which all ranks agree.
    DeviceVector<value_type> &owned = VectorAccess<Base>::flat(*this);
    IndexSet places(owned.size());
    for (const size_type index : indices)
    {
      require(index < this->size(), "index ", index, " is outside a vector of size ", this->size());
      if (index - first_owned() < owned.size())
        places.add_index(index - first_owned());
    }
    LinearAlgebra::ReadWriteVector<value_type> values(places);
    owned.import_elements(values = value, VectorOperation::insert);
  }

private:
  std::size_t first_owned() const
  {
    if constexpr (is_distributed)
      return this->get_partitioner()->local_range().first;
    else
      return 0;
  }
};

template <internal::OwnVector Base>
struct VectorAccess<ForDealII<Base>> : VectorAccess<Base>
{};
} // namespace fela

/// @cond
/// How linear_operator() makes its temporary vectors.
template <typename Base>
class dealii::internal::LinearOperatorImplementation::ReinitHelper<fela::ForDealII<Base>>
{
public:
  template <typename Matrix>
  static void reinit_range_vector(const Matrix &A, Base &v, bool omit_zeroing_entries)
  {
    if constexpr (requires { v.reinit(A.row_partitioner()); })
      v.reinit(A.row_partitioner(), omit_zeroing_entries);
    else if constexpr (requires { v.reinit(A.row_sizes()); })
      v.reinit(A.row_sizes(), omit_zeroing_entries);
    else if constexpr (requires { A.initialize_dof_vector(v); })
      A.initialize_dof_vector(v);
    else
      reinit(A, v, A.m(), omit_zeroing_entries);
  }

  template <typename Matrix>
  static void reinit_domain_vector(const Matrix &A, Base &v, bool omit_zeroing_entries)
  {
    if constexpr (requires { v.reinit(A.column_partitioner()); })
      v.reinit(A.column_partitioner(), omit_zeroing_entries);
    else if constexpr (requires { v.reinit(A.column_sizes()); })
      v.reinit(A.column_sizes(), omit_zeroing_entries);
    else if constexpr (requires { A.initialize_dof_vector(v); })
      A.initialize_dof_vector(v);
    else
      reinit(A, v, A.n(), omit_zeroing_entries);
  }

private:
  template <typename Matrix>
  static void reinit(const Matrix &A, Base &v, std::size_t size, bool omit_zeroing_entries)
  {
    if constexpr (requires { A.get_mpi_communicator().size(); })
      fela::require(A.get_mpi_communicator().size() == 1,
                    "across ranks, linear_operator() needs a distributed matrix or a MatrixFree as its "
                    "exemplar, and distributed vectors");
    if constexpr (requires { v = Base(size, A.executor()); })
      if (v.executor() != A.executor())
        v = Base(size, A.executor());
    v.reinit(size, omit_zeroing_entries);
  }
};

// deal.II's PreconditionChebyshev calls this member, which cannot be specialised for a family of types.
#define FELA_SET_ZERO_FOR(...)                                                                               \
  template <>                                                                                                \
  template <>                                                                                                \
  inline void dealii::AffineConstraints<double>::set_zero(fela::ForDealII<__VA_ARGS__> &v) const             \
  {                                                                                                          \
    std::vector<size_type> indices;                                                                          \
    for (const auto &line : get_lines())                                                                     \
      indices.push_back(line.index);                                                                         \
    v.set_entries(indices, 0);                                                                               \
  }

FELA_SET_ZERO_FOR(fela::DeviceVector<float>)
FELA_SET_ZERO_FOR(fela::DeviceVector<double>)
FELA_SET_ZERO_FOR(fela::BlockVector<float>)
FELA_SET_ZERO_FOR(fela::BlockVector<double>)
FELA_SET_ZERO_FOR(fela::DistributedVector<float>)
FELA_SET_ZERO_FOR(fela::DistributedVector<double>)
#undef FELA_SET_ZERO_FOR
/// @endcond
