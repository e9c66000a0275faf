#include "support/checks.h"

namespace fela::test
{
namespace
{
/// Feeds a control values until it stops, and returns its verdict with the step.
std::pair<Verdict, unsigned> judge(SolverControl &control, const std::vector<double> &values)
{
  for (unsigned step = 0;
       step < values.size() && control.check(step, values[step]) == SolverControl::iterate;)
    ++step;
  return {control.last_verdict(), control.last_step()};
}

using testing::Pair;

TEST(SolverControl, TestsItsAbsoluteToleranceBeforeTheStepLimit)
{
  SolverControl control(2, 0.5);
  EXPECT_THAT(judge(control, {100, 1, 0.5}), Pair(Verdict::converged, 2));
  EXPECT_EQ(control.initial_value(), 100);
  EXPECT_EQ(control.last_value(), 0.5);
  EXPECT_THAT(judge(control, {100, 1, 0.6}), Pair(Verdict::out_of_steps, 2));
  EXPECT_EQ(control.last_check(), SolverControl::failure);
}

TEST(SolverControl, FailsOnGrowthOrStallOnlyWhenAsked)
{
  SolverControl control;
  const std::vector<double> growing{1, 5, 11}, stalling{8, 4, 3, 2.5, 2.1};
  EXPECT_THAT(judge(control, growing), Pair(Verdict::iterate, 2));
  EXPECT_THAT(judge(control, stalling), Pair(Verdict::iterate, 4));
  control.set_failure_criterion(10);
  control.set_stall_criterion(3);
  EXPECT_THAT(judge(control, growing), Pair(Verdict::diverged, 2));
  EXPECT_THAT(judge(control, stalling), Pair(Verdict::stalled, 4));
}

TEST(SolverControl, KeepsItsHistoryAcrossSolves)
{
  SolverControl control;
  control.enable_history_data();
  judge(control, {2, 0});
  judge(control, {3, 0});
  EXPECT_THAT(control.get_history_data(), testing::ElementsAre(2, 0, 3, 0));
}

TEST(ReductionControl, MeasuresFromTheFirstValueOfEachSolve)
{
  ReductionControl control(10, 1e-10, 0.01);
  EXPECT_THAT(judge(control, {1000, 11, 10}), Pair(Verdict::converged, 2));
  EXPECT_THAT(judge(control, {10, 1, 0.2, 0.1}), Pair(Verdict::converged, 3));
  FELA_EXPECT_REFUSAL(control.set_reduction(-1), "cannot be -1");
}

TEST(IterationNumberControl, SucceedsAtTheLimitUnlessTheValueIsNaN)
{
  IterationNumberControl control(1);
  EXPECT_THAT(judge(control, {1, 1}), Pair(Verdict::converged, 1));
  EXPECT_THAT(judge(control, {1, not_a_number}), Pair(Verdict::not_finite, 1));
}
} // namespace
} // namespace fela::test
