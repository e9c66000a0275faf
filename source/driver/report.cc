#include <fela/driver/report.h>

#include <iomanip>
#include <ostream>

namespace fela
{
namespace
{
std::string count(std::size_t n, const char *thing)
{
  return concatenate(n, ' ', thing, n == 1 ? "" : "s");
}

std::string rounded(double value)
{
  return concatenate(std::setprecision(2), value);
}

std::string describe_diagonal(const MatrixFacts &facts)
{
  if (facts.zero_diagonals > 0)
    return count(facts.zero_diagonals, "zero") + " on the diagonal";
  if (facts.negative_diagonals == 0)
    return "positive diagonal";
  return facts.negative_diagonals == facts.rows ? "negative diagonal" : "diagonal of both signs";
}
} // namespace

std::string describe(const MatrixFacts &facts)
{
  std::string text = (facts.symmetric ? "symmetric, " : "nonsymmetric, ") + describe_diagonal(facts);
  if (facts.block_size > 1)
    text += ", " + count(facts.block_size, "unknown") + " a node";
  if (facts.decoupled_rows > 0)
    text += ", " + count(facts.decoupled_rows, "identity or penalty row");
  if (facts.scale_ratio > 100)
    text += ", row scales " + rounded(facts.scale_ratio) + " apart";
  return text;
}

std::ostream &operator<<(std::ostream &out, const SolveReport &report)
{
  out << "Matrix    " << count(report.matrix.rows, "row") << ", " << concatenate(report.matrix.entries)
      << " entries; " << describe(report.matrix) << (report.renumbered ? "; renumbered" : "") << '\n';
  for (const SolveReport::Attempt &attempt : report.attempts)
  {
    out << "Method    " << name_of(attempt.solver);
    if (attempt.preconditioner != PreconditionerKind::none)
      out << " with " << name_of(attempt.preconditioner);
    out << " (" << attempt.reason << "): " << count(attempt.steps, "step") << ", " << attempt.outcome << '\n';
  }
  if (report.dropped_part > 0)
    out << "Dropped   " << rounded(report.dropped_part) << " of b, which lies in the null space\n";
  return out << "Result    " << (report.converged ? "solved in " : "NOT SOLVED after ")
             << count(report.steps, "step") << ", relative residual " << rounded(report.relative_residual)
             << " (" << rounded(report.scaled_residual) << " with scaled rows)\n";
}

SolveFailure::SolveFailure(SolveReport failed_report, double residual, Verdict cause)
    : NoConvergence(failed_report.steps, residual, cause,
                    concatenate("no convergence after ", count(failed_report.steps, "step"),
                                ", at a relative residual of ", rounded(failed_report.relative_residual),
                                ": ", failed_report.failure)),
      report(std::move(failed_report))
{}
} // namespace fela
