find_package(GTest REQUIRED CONFIG)

# Tests take longer to compile than to run.
add_library(fela-test-settings INTERFACE)
target_compile_options(fela-test-settings INTERFACE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug>>>:-O1>)
target_include_directories(fela-test-settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fela-test-settings INTERFACE
  fela::fela fela-internals GTest::gmock nlohmann_json::nlohmann_json)

fela_find_sources(support_sources support)
list(FILTER support_sources EXCLUDE REGEX "/mpi/")
add_library(fela-test-support STATIC)
fela_add_sources(fela-test-support ${support_sources})
target_link_libraries(fela-test-support PUBLIC fela-test-settings)

# Its main() takes the place of the one in fela-test-support.
if(FELA_WITH_MPI)
  fela_find_sources(mpi_support_sources support/mpi)
  add_library(fela-mpi-test-support OBJECT)
  fela_add_sources(fela-mpi-test-support ${mpi_support_sources})
  target_link_libraries(fela-mpi-test-support PUBLIC fela-test-support)
endif()

# Each layer's tests are one program, and those in its folder mpi/ another.
fela_find_sources(layers .)
list(FILTER layers INCLUDE REGEX "/")
list(TRANSFORM layers REPLACE "/.*" "")
list(REMOVE_DUPLICATES layers)
list(REMOVE_ITEM layers package performance support)
foreach(layer IN LISTS layers)
  fela_find_sources(sources ${layer})
  list(FILTER sources EXCLUDE REGEX "/(dealii|trilinos)/")
  set(mpi_sources ${sources})
  list(FILTER sources EXCLUDE REGEX "/mpi/")
  list(FILTER mpi_sources INCLUDE REGEX "/mpi/")
  if(sources)
    fela_add_program(test-${layer} ${sources})
    target_link_libraries(test-${layer} PRIVATE fela-test-support)
    fela_test_on_each_back_end(${layer} ${layer} test-${layer})
  endif()
  if(mpi_sources)
    fela_add_program(test-${layer}-mpi ${mpi_sources})
    target_link_libraries(test-${layer}-mpi PRIVATE fela-mpi-test-support)
    fela_test_on_ranks(${layer} ${layer} COMMAND $<TARGET_FILE:test-${layer}-mpi>)
  endif()
endforeach()
target_compile_definitions(test-io PRIVATE FELA_IO_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/io")
if(FELA_WITH_MPI)
  target_compile_definitions(test-io-mpi PRIVATE FELA_IO_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/io")
endif()
add_test(NAME solvers.without-graphs COMMAND test-solvers)
set_tests_properties(solvers.without-graphs PROPERTIES
  LABELS solvers ENVIRONMENT "FELA_DEVICE=host-async;FELA_GRAPHS=0")
if(TARGET test-driver AND TARGET fela-command)
  add_dependencies(test-driver fela-command)
endif()

if(FELA_WITH_MPI)
  list(JOIN fela_mpirun_environment " " variables)
  list(JOIN MPIEXEC_PREFLAGS " " flags)
  set_source_files_properties(driver/command.cc PROPERTIES
    COMPILE_DEFINITIONS "FELA_MPIRUN=\"${variables} ${MPIEXEC_EXECUTABLE} ${flags} ${MPIEXEC_NUMPROC_FLAG}\"")

  fela_add_program(one-rank-fails one_rank_fails.cc ${PROJECT_SOURCE_DIR}/source/driver/command/job.cc)
  target_link_libraries(one-rank-fails PRIVATE fela-internals)
  add_test(NAME driver.one-rank-fails
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${MPIEXEC_PREFLAGS} $<TARGET_FILE:one-rank-fails>)
  set_tests_properties(driver.one-rank-fails PROPERTIES LABELS "driver;mpi" TIMEOUT 60
    ENVIRONMENT "${fela_mpirun_environment}" PASS_REGULAR_EXPRESSION "fela: on rank 2: out of luck")
endif()

fela_add_program(run-unless-device-is-missing run_unless_device_is_missing.cc)

fela_find_sources(benchmark_sources performance)
list(FILTER benchmark_sources EXCLUDE REGEX "/dealii/")
if(benchmark_sources)
  fela_add_program(fela-benchmark ${benchmark_sources})
  target_include_directories(fela-benchmark PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(fela-benchmark PRIVATE fela-internals CLI11::CLI11 nlohmann_json::nlohmann_json)
endif()

if(FELA_TEST_DEALII)
  add_subdirectory(interop/dealii)
endif()
if(FELA_TEST_TRILINOS)
  add_subdirectory(interop/trilinos)
endif()
if(FELA_BENCHMARK_DEALII)
  add_subdirectory(performance/dealii)
endif()

add_subdirectory(package)
