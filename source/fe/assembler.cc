#include "fe/constraint_fit.h"
#include "fe/elimination.h"
#include "fe/term_sums.h"

#include <fela/fe/assembler.h>
#include <fela/fe/local_values.h>

#include <algorithm>

// Each rank sums the terms over its own cells (term_sums.h) and eliminates the constraints (elimination.h),
// before the rows of its ghosts go to their owners.
namespace fela
{
namespace
{
AffineConstraints no_constraints(const DoFHandler &dofs)
{
  AffineConstraints constraints(dofs);
  constraints.close();
  return constraints;
}

auto closed_for(const DoFHandler &dofs, const AffineConstraints &constraints)
{
  dofs.get_mesh().communicator().fail_together([&] { constraints.closed(); });
  internal::require_fit(dofs, constraints);
  return constraints.closed();
}
} // namespace

class Assembler::Implementation
{
public:
  Implementation(const DoFHandler &test_dofs, const DoFHandler &trial_dofs, const AdditionalData &settings)
      : test(test_dofs), trial(trial_dofs), sums(test, trial, settings)
  {}

  /// Without `columns`, the matrix is square with the same constraints on both sides.
  void set_constraints(const AffineConstraints &rows, const AffineConstraints *columns)
  {
    require(columns != nullptr || &test.cell_nodes() == &trial.cell_nodes(),
            "an assembler between two spaces needs constraints for each");
    auto closed_rows = closed_for(test, rows);
    column_constraints = columns == nullptr ? nullptr : closed_for(trial, *columns);
    row_constraints = std::move(closed_rows);
    elimination.reset();
  }

  template <typename AnyMatrix>
  void assemble(AnyMatrix *A, Vector *b, const std::vector<Term> &terms)
  {
    communicator().fail_together([&] {
      require(A == nullptr || !std::is_same_v<AnyMatrix, Matrix> || communicator().size() == 1,
              "a distributed mesh needs a DistributedMatrix to be assembled into");
      if (A != nullptr && !elimination) // first, while the batches take no memory yet
        elimination.emplace(sums.pattern().of_dofs, row_constraints, column_constraints);
      for (const Term &term : terms)
      {
        require(term.is_matrix ? A != nullptr : b != nullptr,
                term.is_matrix ? "a bilinear term needs a matrix" : "a linear term needs a vector",
                " to be assembled into");
        sums.check(term);
      }
      if (b != nullptr)
        sums.sum_vectors(terms, *b);
    });

    const auto sum_matrices = [&](Buffer<double> &unconstrained) {
      communicator().fail_together([&] { sums.sum_matrices(terms, unconstrained); });
    };
    if (A != nullptr)
      write(*A, [&](Buffer<double> &values) { elimination->apply(sum_matrices, values, b); });
    if (b != nullptr)
      row_constraints->condense(*b);
    communicator().fail_together([&] { sums.report_faults(); });
  }

  void assemble_distributed(DistributedMatrix<double> *A, DistributedVector<double> &b,
                            const std::vector<Term> &terms)
  {
    Vector local;
    assemble(A, &local, terms);
    internal::assign_owned(b, local, test.partitioner());
  }

private:
  /// The patterns of a distributed matrix that this assembler made, and so can give new values.
  struct SumOfSubdomains
  {
    std::weak_ptr<const CsrPattern> subdomain;
    std::weak_ptr<const CsrPattern> sum;
  };

  using Fill = FunctionRef<void(Buffer<double> &)>;

  const Communicator &communicator() const { return test.get_mesh().communicator(); }

  CsrMatrix<double> new_values(Fill fill) const
  {
    CsrMatrix<double> matrix{elimination->pattern(),
                             Buffer<double>(elimination->pattern()->n_entries(), test.executor())};
    fill(matrix.values);
    return matrix;
  }

  void write(Matrix &A, Fill fill) const
  {
    if (A.m() > 0 && A.csr().pattern == elimination->pattern())
      A.modify_values(fill);
    else
      A = Matrix(new_values(fill));
  }

  void write(DistributedMatrix<double> &A, Fill fill)
  {
    std::erase_if(distributed_matrices, [](const SumOfSubdomains &made) { return made.sum.expired(); });
    const auto is_A = [&](const SumOfSubdomains &made) {
      return made.sum.lock() == A.local().csr().pattern && made.subdomain.lock() == elimination->pattern();
    };
    if (!communicator().all(A.m() > 0 && std::ranges::any_of(distributed_matrices, is_A)))
    {
      A = DistributedMatrix<double>::from_subdomain(new_values(fill), elimination->row_partitioner(),
                                                    elimination->column_partitioner());
      distributed_matrices.push_back({elimination->pattern(), A.local().csr().pattern});
    }
    else if (communicator().size() == 1)
      A.modify_values(fill);
    else
      A.update_values(new_values(fill).values);
  }

  DoFHandler test;
  DoFHandler trial;
  internal::TermSums sums;
  internal::Elimination::Constraints row_constraints;
  internal::Elimination::Constraints column_constraints;
  std::optional<internal::Elimination> elimination;
  std::vector<SumOfSubdomains> distributed_matrices;
};

Assembler::Assembler(const DoFHandler &dofs, const AdditionalData &data)
    : Assembler(dofs, no_constraints(dofs), data)
{}

Assembler::Assembler(const DoFHandler &dofs, const AffineConstraints &constraints, const AdditionalData &data)
    : implementation(std::make_unique<Implementation>(dofs, dofs, data))
{
  set_constraints(constraints);
}

Assembler::Assembler(const DoFHandler &test_dofs, const AffineConstraints &test_constraints,
                     const DoFHandler &trial_dofs, const AffineConstraints &trial_constraints,
                     const AdditionalData &data)
    : implementation(std::make_unique<Implementation>(test_dofs, trial_dofs, data))
{
  set_constraints(test_constraints, trial_constraints);
}

Assembler::Assembler(Assembler &&) noexcept = default;
Assembler &Assembler::operator=(Assembler &&) noexcept = default;
Assembler::~Assembler() = default;

auto Assembler::self() -> Implementation &
{
  require(implementation != nullptr, "the assembler has been moved from");
  return *implementation;
}

void Assembler::set_constraints(const AffineConstraints &constraints)
{
  self().set_constraints(constraints, nullptr);
}

void Assembler::set_constraints(const AffineConstraints &test_constraints,
                                const AffineConstraints &trial_constraints)
{
  self().set_constraints(test_constraints, &trial_constraints);
}

void Assembler::assemble(Matrix &A, Vector &b, const std::vector<Term> &terms)
{
  self().assemble(&A, &b, terms);
}

void Assembler::assemble(Matrix &A, const std::vector<Term> &terms)
{
  self().assemble(&A, nullptr, terms);
}

void Assembler::assemble(Vector &b, const std::vector<Term> &terms)
{
  self().assemble<Matrix>(nullptr, &b, terms);
}

void Assembler::assemble(DistributedMatrix<double> &A, DistributedVector<double> &b,
                         const std::vector<Term> &terms)
{
  self().assemble_distributed(&A, b, terms);
}

void Assembler::assemble(DistributedMatrix<double> &A, const std::vector<Term> &terms)
{
  self().assemble(&A, nullptr, terms);
}

void Assembler::assemble(DistributedVector<double> &b, const std::vector<Term> &terms)
{
  self().assemble_distributed(nullptr, b, terms);
}
} // namespace fela
