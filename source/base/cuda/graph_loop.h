#pragma once

#include <fela/base/executor.h>

#include <functional>

namespace fela::internal
{
/// Builds the graph of `while (*keep_going) body` from what `body` launches on `capture_stream`, and returns
/// a function that launches it on the executor's stream, or none if the capture was interrupted.
std::function<void()> record_graph_loop(const Executor &executor, CUstream_st *capture_stream,
                                        const int *keep_going, FunctionRef<void()> body);
} // namespace fela::internal
