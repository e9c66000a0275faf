#include "base/cuda/graph_loop.h"

#include <fela/base/cuda/check.h>
#include <fela/base/cuda/launch.h>

#include <memory>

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

/// Adds what `work` launches on the stream to a graph.
void capture_into(cudaGraph_t graph, cudaStream_t stream, FunctionRef<void()> work)
{
  // The relaxed mode lets this and other threads go on using CUDA, loading kernels included.
  check_cuda(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed),
             action);
  try
  {
    work();
  }
  catch (...)
  {
    cudaStreamEndCapture(stream, &graph);
    cudaGetLastError();
    throw;
  }
  check_cuda(cudaStreamEndCapture(stream, &graph), action);
}
} // namespace

std::function<void()> record_graph_loop(const Executor &executor, cudaStream_t capture_stream,
                                        const int *keep_going, FunctionRef<void()> body)
{
  const DeviceScope scope(executor.device());
  static const Kernel test_kernel(reinterpret_cast<const void *>(&test_condition), 1, executor);

  cudaGraph_t graph = nullptr;
  check_cuda(cudaGraphCreate(&graph, 0), action);
  const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_owner(graph, cudaGraphDestroy);
  cudaGraphConditionalHandle condition{};
  check_cuda(cudaGraphConditionalHandleCreate(&condition, graph, 0, 0), action);
  const auto test = [&] { test_kernel.launch(executor, 1, 1, 0, condition, keep_going); };

  capture_into(graph, capture_stream, test);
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
  capture_into(loop.conditional.phGraph_out[0], capture_stream, [&] {
    body();
    test();
  });

  cudaGraphExec_t executable = nullptr;
  check_cuda(cudaGraphInstantiate(&executable, graph, 0), action);
  return [executor, owner = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)] {
    const DeviceScope launch_scope(executor.device());
    check_cuda(cudaGraphLaunch(owner.get(), executor.stream()), "launch a CUDA graph");
  };
}
} // namespace fela::internal
