#pragma once

#include <fela/interop/foreign.h>

#include <deal.II/base/config.h>
#include <deal.II/lac/block_sparse_matrix.h>
#include <deal.II/lac/block_vector_base.h>
#include <deal.II/lac/la_parallel_vector.h>
#include <deal.II/lac/sparse_matrix.h>
#include <deal.II/lac/vector.h>

// Since deal.II 9.8, Trilinos need not come with Epetra.
#if defined(DEAL_II_TRILINOS_WITH_EPETRA) || (defined(DEAL_II_WITH_TRILINOS) && !DEAL_II_VERSION_GTE(9, 8, 0))
#define FELA_DEALII_HAS_EPETRA
#include <fela/interop/epetra.h>

#include <deal.II/lac/trilinos_sparse_matrix.h>
#include <deal.II/lac/trilinos_vector.h>
#endif

/// @file
/// Makes deal.II's matrices and vectors foreign types.

namespace fela
{
template <std::floating_point Number>
struct Foreign<dealii::SparseMatrix<Number>>
{
  static ForeignRows<Number> rows(const dealii::SparseMatrix<Number> &A)
  {
    using Row = dealii::types::global_dof_index;
    require(!A.empty(), "the deal.II matrix is empty: call its reinit() with a sparsity pattern");
    const dealii::SparsityPattern &pattern = A.get_sparsity_pattern();
    require(pattern.is_compressed(), "the deal.II sparsity pattern is not complete: call its compress()");
    const auto read = [&A](std::size_t row, Index *columns, Number *values) {
      for (auto entry = A.begin(static_cast<Row>(row)), end = A.end(static_cast<Row>(row)); entry != end;
           ++entry)
      {
        *columns++ = static_cast<Index>(entry->column());
        *values++ = entry->value();
      }
    };
    return {A.m(), A.n(), [&pattern](std::size_t row) { return pattern.row_length(static_cast<Row>(row)); },
            read};
  }
};

/// The block matrices of deal.II and of its TrilinosWrappers.
template <typename Matrix>
  requires std::derived_from<Matrix, dealii::BlockMatrixBase<typename Matrix::BlockType>> &&
           ForeignMatrix<typename Matrix::BlockType>
struct Foreign<Matrix>
{
  using Block = typename Matrix::BlockType;

  static ForeignRows<ForeignNumber<Block>> rows(const Matrix &A)
  {
    std::vector<ForeignRows<ForeignNumber<Block>>> blocks;
    for (unsigned i = 0; i < A.n_block_rows(); ++i)
      for (unsigned j = 0; j < A.n_block_cols(); ++j)
        blocks.push_back(Foreign<Block>::rows(A.block(i, j)));
    return join_blocks(A.n_block_rows(), A.n_block_cols(), std::move(blocks));
  }
};

template <std::floating_point Number>
struct Foreign<dealii::Vector<Number>>
{
  static ForeignEntries<Number> entries(dealii::Vector<Number> &v) { return {{{v.begin(), v.size()}}}; }
  static ForeignEntries<const Number> entries(const dealii::Vector<Number> &v)
  {
    return {{{v.begin(), v.size()}}};
  }
};

template <std::floating_point Number>
struct Foreign<dealii::LinearAlgebra::distributed::Vector<Number>>
{
  using Vector = dealii::LinearAlgebra::distributed::Vector<Number>;

  static ForeignEntries<Number> entries(Vector &v) { return {{{v.begin(), v.locally_owned_size()}}}; }
  static ForeignEntries<const Number> entries(const Vector &v)
  {
    return {{{v.begin(), v.locally_owned_size()}}};
  }

  static void written(Vector &v)
  {
    if (v.has_ghost_elements())
      v.update_ghost_values();
  }
};

/// Any block vector whose blocks are foreign vectors.
template <typename Vector>
  requires std::derived_from<Vector, dealii::BlockVectorBase<typename Vector::BlockType>> &&
           ForeignVector<typename Vector::BlockType>
struct Foreign<Vector>
{
  using Block = typename Vector::BlockType;

  template <typename MaybeConst>
  static auto entries(MaybeConst &v)
  {
    decltype(Foreign<Block>::entries(v.block(0))) all;
    for (unsigned i = 0; i < v.n_blocks(); ++i)
    {
      const auto block = Foreign<Block>::entries(v.block(i));
      all.pieces.insert(all.pieces.end(), block.pieces.begin(), block.pieces.end());
      all.numbering += block.numbering;
    }
    return all;
  }

  static void written(Vector &v)
  {
    if constexpr (requires { Foreign<Block>::written(v.block(0)); })
      for (unsigned i = 0; i < v.n_blocks(); ++i)
        Foreign<Block>::written(v.block(i));
  }
};

#ifdef FELA_DEALII_HAS_EPETRA
template <>
struct Foreign<dealii::TrilinosWrappers::SparseMatrix>
{
  static ForeignRows<double> rows(const dealii::TrilinosWrappers::SparseMatrix &A)
  {
    return Foreign<Epetra_CrsMatrix>::rows(A.trilinos_matrix());
  }
};

template <>
struct Foreign<dealii::TrilinosWrappers::MPI::Vector>
{
  template <typename MaybeConst>
  static auto entries(MaybeConst &v)
  {
    require(!v.has_ghost_elements(), "the Trilinos vector has ghost entries: pass one that has only its own");
    return Foreign<Epetra_MultiVector>::entries(v.trilinos_vector());
  }
};
#endif
} // namespace fela
