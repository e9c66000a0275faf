#include "base/cuda/graph_loop.h"

#include <fela/base/cuda/check.h>
#include <fela/base/cuda/launch.h>

#include <exception>
#include <memory>
#include <tuple>

namespace fela::internal
{
namespace
{
constexpr const char *action = "record a CUDA graph (FELA_GRAPHS=0 runs without)";

__global__ void test_condition(cudaGraphConditionalHandle condition, const int *keep_going)
{
  await_predecessor();
  cudaGraphSetConditional(condition, *keep_going != 0);
}

using GraphOwner = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

/// Adds what `work` launches on the stream to `graph`, which is `root` or part of it. Returns false if a call
/// that capture forbids has come between, such as cudaDeviceSynchronize() or cublasDestroy() in any thread.
bool capture_into(cudaGraph_t graph, GraphOwner &root, cudaStream_t stream, FunctionRef<void()> work)
{
  // The relaxed mode lets this and other threads go on using CUDA, loading kernels included.
  check_cuda(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed),
             action);
  std::exception_ptr failure;
  try
  {
    work();
  }
  catch (...)
  {
    failure = std::current_exception();
  }
  const cudaError_t status = cudaStreamEndCapture(stream, &graph);
  cudaGetLastError();
  // The driver frees the graph of a failed capture even if a node owns it, so destroying the root would
  // crash.
  if (status != cudaSuccess)
    std::ignore = root.release();
  if (status == cudaErrorStreamCaptureInvalidated)
    return false;
  if (failure)
    std::rethrow_exception(failure);
  check_cuda(status, action);
  return true;
}
} // namespace

std::function<void()> record_graph_loop(const Executor &executor, cudaStream_t capture_stream,
                                        const int *keep_going, FunctionRef<void()> body)
{
  const DeviceScope scope(executor.device());
  static const Kernel test_kernel(reinterpret_cast<const void *>(&test_condition), 1);

  cudaGraph_t graph = nullptr;
  check_cuda(cudaGraphCreate(&graph, 0), action);
  GraphOwner graph_owner(graph, cudaGraphDestroy);
  cudaGraphConditionalHandle condition{};
  check_cuda(cudaGraphConditionalHandleCreate(&condition, graph, 0, 0), action);
  const auto test = [&] { test_kernel.launch(executor, 1, 1, 0, condition, keep_going); };

  if (!capture_into(graph, graph_owner, capture_stream, test))
    return {};
  cudaGraphNode_t first_test = nullptr;
  std::size_t n_nodes = 1;
  check_cuda(cudaGraphGetNodes(graph, &first_test, &n_nodes), action);

  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.handle = condition;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t loop_node = nullptr;
  check_cuda(cudaGraphAddNode(&loop_node, graph, &first_test, nullptr, 1, &loop), action);
  const auto turn = [&] {
    body();
    test();
  };
  if (!capture_into(loop.conditional.phGraph_out[0], graph_owner, capture_stream, turn))
    return {};

  cudaGraphExec_t executable = nullptr;
  check_cuda(cudaGraphInstantiate(&executable, graph, 0), action);
  return [executor, owner = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)] {
    const DeviceScope launch_scope(executor.device());
    check_cuda(cudaGraphLaunch(owner.get(), executor.stream()), "launch a CUDA graph");
  };
}
} // namespace fela::internal
