# A program of its own, so that fela-benchmark starts on a machine without these libraries.
if(NOT FELA_WITH_MPI)
  message(FATAL_ERROR "FELA_BENCHMARK_PEERS needs FELA_WITH_MPI.")
endif()
find_package(ML REQUIRED CONFIG)
find_path(HYPRE_INCLUDE_DIR HYPRE.h PATH_SUFFIXES hypre REQUIRED)
find_library(HYPRE_LIBRARY HYPRE REQUIRED)

add_executable(fela-benchmark-peers)
fela_add_sources(fela-benchmark-peers hypre.cc main.cc ml.cc owned_system.cc)
target_compile_features(fela-benchmark-peers PRIVATE cxx_std_20)
target_include_directories(fela-benchmark-peers PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(fela-benchmark-peers SYSTEM PRIVATE ${HYPRE_INCLUDE_DIR} ${ML_INCLUDE_DIRS})
# All that is timed is compiled into the peers' libraries.
target_link_libraries(fela-benchmark-peers PRIVATE
  fela-unoptimised ${HYPRE_LIBRARY} ${ML_LIBRARIES} MPI::MPI_CXX nlohmann_json::nlohmann_json)
add_dependencies(fela-benchmark fela-benchmark-peers)

add_test(NAME performance.host-peers
         COMMAND fela-benchmark host-peers --only poisson-q1-16,elasticity-q1-8,convection-q1-16)
# A peer's time is listed only if its recomputed residual is small.
string(REPEAT "hypre_ms=[^\n]*ml_ms=.*" 3 both_solve_all)
set_tests_properties(performance.host-peers PROPERTIES
  LABELS "performance;mpi" PROCESSORS 2 ENVIRONMENT OMP_NUM_THREADS=2 PASS_REGULAR_EXPRESSION ${both_solve_all})
