#pragma once

#include <fela/interop/solvers.h>

#include <Tpetra_CrsMatrix.hpp>
#include <Tpetra_Vector.hpp>
#ifdef HAVE_TPETRACORE_MPI
#include <Teuchos_DefaultMpiComm.hpp>
#endif

#include <concepts>

/// @file
/// Makes Tpetra's matrices and vectors foreign types, and passes operators both ways. doc/trilinos.md shows
/// the uses.

namespace fela
{
namespace internal::tpetra
{
template <typename T, template <typename...> typename Template>
concept DerivedFrom = std::derived_from<T, Template<typename T::scalar_type, typename T::local_ordinal_type,
                                                    typename T::global_ordinal_type, typename T::node_type>>;

template <typename Map>
std::size_t local_size(const Map &map)
{
  if constexpr (requires { map.getLocalNumElements(); })
    return map.getLocalNumElements();
  else
    return map.getNodeNumElements(); // up to Trilinos 13.2
}

template <typename Map>
auto global_index_in(const Map &map)
{
  return [&map](std::size_t i) {
    return map.getGlobalElement(static_cast<typename Map::local_ordinal_type>(i));
  };
}

template <typename Map>
Communicator communicator_of([[maybe_unused]] const Map &map)
{
#ifdef HAVE_TPETRACORE_MPI
  const Teuchos::Comm<int> &comm = *map.getComm();
  require(comm.getSize() == 1 || map.getGlobalNumElements() == 0 || map.isDistributed(),
          "the Tpetra map is replicated on every rank");
  return foreign_communicator(comm.getSize(), [&] { return Teuchos::getRawMpiComm(comm); });
#else
  return {};
#endif
}

template <typename Map>
ForeignNumbering numbering_of(const Map &map)
{
  return ForeignNumbering::of(local_size(map), map.isContiguous(), global_index_in(map));
}

template <typename Map>
std::vector<Owner> owners_of(const Map &columns, const Map &domain)
{
  using GlobalIndex = typename Map::global_ordinal_type;
  return find_owners<GlobalIndex>(
      domain.getComm()->getRank(), local_size(columns), global_index_in(columns),
      [&](GlobalIndex index) { return domain.getLocalElement(index); },
      [&](const std::vector<GlobalIndex> &indices, std::vector<int> &ranks, std::vector<int> &places) {
        domain.getRemoteIndexList(indices, ranks, places);
      });
}

template <typename Number, typename Vector>
ForeignEntries<Number> entries_of(const Vector &v, const Teuchos::ArrayRCP<Number> &data)
{
  require(v.getNumVectors() == 1, "the multivector has ", v.getNumVectors(), " columns: pass one at a time");
  return {{{data.getRawPtr(), v.getLocalLength()}},
          numbering_of(*v.getMap()),
          std::make_shared<Teuchos::ArrayRCP<Number>>(data)};
}

/// What as_tpetra_operator() returns. `Action` has a vmult for Tpetra's vectors.
template <typename Action, typename Number, typename Local, typename Global, typename Node>
class Operator final : public Tpetra::Operator<Number, Local, Global, Node>
{
public:
  using MapPointer = Teuchos::RCP<const Tpetra::Map<Local, Global, Node>>;
  using MultiVector = Tpetra::MultiVector<Number, Local, Global, Node>;
  using Vector = Tpetra::Vector<Number, Local, Global, Node>;

  Operator(Action applied, const MapPointer &vector_map)
      : action(std::forward<Action>(applied)), map(vector_map)
  {}

  MapPointer getDomainMap() const override { return map; }
  MapPointer getRangeMap() const override { return map; }
  bool hasTransposeApply() const override { return can_transpose; }

  void apply(const MultiVector &X, MultiVector &Y, Teuchos::ETransp mode, Number alpha,
             Number beta) const override
  {
    require(X.getNumVectors() == Y.getNumVectors(), "the operand has ", X.getNumVectors(),
            " columns, but the result has ", Y.getNumVectors());
    require(X.getMap()->isSameAs(*map) && Y.getMap()->isSameAs(*map),
            "the vectors do not have the operator's map");
    for (std::size_t j = 0; j < X.getNumVectors(); ++j)
      if (alpha == 1 && beta == 0)
        multiply(*Y.getVectorNonConst(j), *X.getVector(j), mode);
      else
      {
        Vector product(map);
        multiply(product, *X.getVector(j), mode);
        Y.getVectorNonConst(j)->update(alpha, product, beta);
      }
  }

private:
  static constexpr bool can_transpose = requires(const Action &op, Vector &v) { op.Tvmult(v, v); };

  void multiply(Vector &dst, const Vector &src, Teuchos::ETransp mode) const
  {
    require(mode == Teuchos::NO_TRANS || can_transpose, "the operator has no transposed product");
    if (mode == Teuchos::NO_TRANS)
      action.vmult(dst, src);
    else if constexpr (can_transpose)
      action.Tvmult(dst, src);
  }

  Action action;
  MapPointer map;
};

/// The operator itself if it takes Tpetra's vectors, and else an adapter for the kind that it takes.
template <typename Vector, typename Op, typename Map>
decltype(auto) action_of(const Op &op, const Map &map, const Executor &executor)
{
  using Number = typename Vector::scalar_type;
  if constexpr (requires(DistributedVector<Number> &v) { op.vmult(v, v); })
  {
    DistributedVector<Number> model;
    if constexpr (requires { op.initialize_dof_vector(model); })
      op.initialize_dof_vector(model);
    else
      model.reinit(std::make_shared<const Partitioner>(local_size(map), std::vector<Partitioner::size_type>(),
                                                       communicator_of(map), executor));
    return OnForeignVectors(op, model);
  }
  else if constexpr (requires(DeviceVector<Number> &v) { op.vmult(v, v); })
    return OnForeignVectors(op, DeviceVector<Number>(local_size(map), executor));
  else
    return op;
}
} // namespace internal::tpetra

template <internal::tpetra::DerivedFrom<Tpetra::CrsMatrix> Matrix>
struct Foreign<Matrix>
{
  using Number = typename Matrix::scalar_type;

  static ForeignRows<Number> rows(const Matrix &A)
  {
    namespace tpetra = internal::tpetra;
    require(A.isFillComplete(), "the Tpetra matrix is not complete: call fillComplete()");
    require(A.getRowMap()->isSameAs(*A.getRangeMap()), "the Tpetra matrix's row map must be its range map");

    // Unlike getLocalRowView(), the local matrix's row views change no counter, so threads can share them.
    const auto local = A.getLocalMatrixHost();
    const auto read = [local](std::size_t row, Index *columns, Number *values) {
      const auto view = local.rowConst(static_cast<Index>(row));
      for (Index k = 0; k < view.length; ++k)
      {
        columns[k] = view.colidx(k);
        values[k] = view.value(k);
      }
    };
    return {.n_rows = tpetra::local_size(*A.getRowMap()),
            .n_columns = tpetra::local_size(*A.getColMap()),
            .length = [local](std::size_t row) -> std::size_t {
              return local.rowConst(static_cast<Index>(row)).length;
            },
            .read = read,
            .communicator = tpetra::communicator_of(*A.getRowMap()),
            .n_owned_columns = tpetra::local_size(*A.getDomainMap()),
            .column_owners = [&A] { return tpetra::owners_of(*A.getColMap(), *A.getDomainMap()); },
            .row_numbering = tpetra::numbering_of(*A.getRangeMap()),
            .column_numbering = tpetra::numbering_of(*A.getDomainMap())};
  }
};

template <internal::tpetra::DerivedFrom<Tpetra::MultiVector> Vector>
struct Foreign<Vector>
{
  static auto entries(Vector &v) { return internal::tpetra::entries_of(v, v.getDataNonConst(0)); }
  static auto entries(const Vector &v) { return internal::tpetra::entries_of(v, v.getData(0)); }
};

/// A complete copy, whose rows and columns the maps name. On each rank they must be as long as the matrix's
/// own ranges. Collective.
template <typename Number, typename Local, typename Global, typename Node>
auto to_tpetra(const DistributedMatrix<Number> &A,
               const Teuchos::RCP<const Tpetra::Map<Local, Global, Node>> &range,
               const Teuchos::RCP<const Tpetra::Map<Local, Global, Node>> &domain)
{
  namespace tpetra = internal::tpetra;
  std::vector<std::int64_t> owned_ids(tpetra::local_size(*domain));
  for (std::size_t i = 0; i < owned_ids.size(); ++i)
    owned_ids[i] = tpetra::global_index_in(*domain)(i);
  const internal::ExportedRows<Number> rows(A, tpetra::local_size(*range), owned_ids);

  const std::vector<Global> column_ids(rows.column_ids.begin(), rows.column_ids.end());
  const auto columns = Teuchos::rcp(new const Tpetra::Map<Local, Global, Node>(
      Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid(), Teuchos::ArrayView<const Global>(column_ids),
      domain->getIndexBase(), domain->getComm()));
  std::vector<std::size_t> lengths(tpetra::local_size(*range));
  for (std::size_t row = 0; row < lengths.size(); ++row)
    lengths[row] = rows.row_starts[row + 1] - rows.row_starts[row];
  auto copy = Teuchos::rcp(new Tpetra::CrsMatrix<Number, Local, Global, Node>(
      range, columns, Teuchos::ArrayView<const std::size_t>(lengths)));
  for (std::size_t row = 0; row < lengths.size(); ++row)
    copy->insertLocalValues(static_cast<Local>(row), static_cast<Local>(lengths[row]),
                            rows.values.data() + rows.row_starts[row],
                            rows.columns.data() + rows.row_starts[row]);
  copy->fillComplete(domain, range);
  return copy;
}

template <typename Number, typename MapPointer>
auto to_tpetra(const CUDAWrappers::SparseMatrix<Number> &A, const MapPointer &range, const MapPointer &domain)
{
  return to_tpetra(internal::on_one_process(A), range, domain);
}

/// Any of Fela's square matrices, operators or preconditioners, for Belos and the like. It is borrowed, and
/// each rank's part of the map must be as long as its part of the operator. Collective.
template <typename Number = double, typename Op, typename Local, typename Global, typename Node>
Teuchos::RCP<Tpetra::Operator<Number, Local, Global, Node>>
as_tpetra_operator(const Op &op, const Teuchos::RCP<const Tpetra::Map<Local, Global, Node>> &map,
                   const Executor &executor = default_executor())
{
  namespace tpetra = internal::tpetra;
  using Vector = Tpetra::Vector<Number, Local, Global, Node>;
  using Action = decltype(tpetra::action_of<Vector>(op, *map, executor));
  return Teuchos::rcp(new tpetra::Operator<Action, Number, Local, Global, Node>(
      tpetra::action_of<Vector>(op, *map, executor), map));
}

template <typename Number = double, typename Op, typename... Rest>
void as_tpetra_operator(const Op &&, const Rest &...) = delete;

/// A Tpetra::Operator, such as a preconditioner of Ifpack2 or MueLu, for Fela's solvers. Each product copies
/// both vectors through the host.
template <typename Number, typename Local, typename Global, typename Node>
class FromTpetra
{
public:
  using value_type = Number;
  static constexpr bool works_on_owned_entries = true;

  explicit FromTpetra(const Teuchos::RCP<const Tpetra::Operator<Number, Local, Global, Node>> &op)
      : wrapped(op), in_domain(op->getDomainMap()), in_range(op->getRangeMap())
  {}

  template <typename Vector>
  void vmult(Vector &dst, const Vector &src) const
  {
    apply(dst, in_range, src, in_domain, Teuchos::NO_TRANS);
  }

  template <typename Vector>
  void Tvmult(Vector &dst, const Vector &src) const
  {
    require(wrapped->hasTransposeApply(), "the Tpetra operator has no transposed product");
    apply(dst, in_domain, src, in_range, Teuchos::TRANS);
  }

  std::size_t m() const { return in_range.getGlobalLength(); }
  std::size_t n() const { return in_domain.getGlobalLength(); }

private:
  using TheirVector = Tpetra::Vector<Number, Local, Global, Node>;

  template <typename Vector>
  void apply(Vector &dst, TheirVector &their_dst, const Vector &src, TheirVector &their_src,
             Teuchos::ETransp mode) const
  {
    const auto map = their_src.getMap();
    const Communicator ranks =
        map->isDistributed() ? internal::tpetra::communicator_of(*map) : Communicator();
    ranks.fail_together([&] {
      internal::require_same_size(their_dst, dst);
      export_vector(their_src, src);
    });
    wrapped->apply(their_src, their_dst, mode);
    import_vector(dst, their_dst);
  }

  Teuchos::RCP<const Tpetra::Operator<Number, Local, Global, Node>> wrapped;
  mutable TheirVector in_domain, in_range;
};

template <typename Op>
FromTpetra(const Teuchos::RCP<Op> &) -> FromTpetra<typename Op::scalar_type, typename Op::local_ordinal_type,
                                                   typename Op::global_ordinal_type, typename Op::node_type>;
} // namespace fela
