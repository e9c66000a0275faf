# What Fela's own targets have in common. This file is not installed.

# Lists the .cc and .cu files under a folder. Those under a folder named cuda/ count only in a CUDA build,
# and those under mpi/ only with MPI.
function(fela_find_sources result folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cc ${folder}/*.cu)
  if(NOT FELA_WITH_CUDA)
    list(FILTER files EXCLUDE REGEX "(^|/)cuda/")
  endif()
  if(NOT FELA_WITH_MPI)
    list(FILTER files EXCLUDE REGEX "(^|/)mpi/")
  endif()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Adds .cc and .cu files to a target, and turns on the warnings.
function(fela_add_sources target)
  set(plain ${ARGN})
  set(kernels ${ARGN})
  list(FILTER plain INCLUDE REGEX "\\.cc$")
  list(FILTER kernels INCLUDE REGEX "\\.cu$")
  target_sources(${target} PRIVATE ${plain})
  if(kernels)
    fela_add_kernels(${target} ${kernels})
  endif()

  # The host code that nvcc generates is not pedantic.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wpedantic>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wshadow>")
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${FELA_WARNINGS_AS_ERRORS})
endfunction()

function(fela_add_program target)
  add_executable(${target})
  target_link_libraries(${target} PRIVATE fela::fela)
  fela_add_sources(${target} ${ARGN})
endfunction()

# Registers a program with CTest once for each back end, each time in a working directory of its own.
function(fela_test_on_each_back_end name label)
  foreach(device IN ITEMS host host-async cuda)
    set(directory ${CMAKE_CURRENT_BINARY_DIR}/scratch/${name}.${device})
    file(MAKE_DIRECTORY ${directory})
    add_test(NAME ${name}.${device} COMMAND ${ARGN} WORKING_DIRECTORY ${directory})
    set_tests_properties(${name}.${device} PROPERTIES
      LABELS "${label}" SKIP_RETURN_CODE 77 ENVIRONMENT FELA_DEVICE=${device})
  endforeach()
  set_property(TEST ${name}.host-async APPEND PROPERTY ENVIRONMENT FELA_MEM_DEBUG=1)
endfunction()

# fela_test_on_ranks(<name> <label> [RANKS <count>...] COMMAND <program's path> [<argument>...])
#
# Registers a program with CTest under mpirun: on the host for each number of ranks (1, 2, 3 and 5 by default),
# and on 3 ranks for the other back ends. Without MPI it does nothing.
function(fela_test_on_ranks name label)
  if(NOT FELA_WITH_MPI)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "RANKS;COMMAND")
  if(NOT given_RANKS)
    set(given_RANKS 1 2 3 5)
  endif()
  list(TRANSFORM given_RANKS PREPEND host. OUTPUT_VARIABLE runs)
  foreach(run IN LISTS runs ITEMS host-async.3 cuda.3)
    cmake_path(GET run STEM device)
    string(REGEX MATCH "[0-9]+$" ranks ${run})
    set(test ${name}.${ranks}-ranks.${device})
    set(directory ${CMAKE_CURRENT_BINARY_DIR}/scratch/${test})
    file(MAKE_DIRECTORY ${directory})
    add_test(NAME ${test} WORKING_DIRECTORY ${directory}
             COMMAND run-unless-device-is-missing ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                     ${MPIEXEC_PREFLAGS} ${given_COMMAND})
    set_tests_properties(${test} PROPERTIES LABELS "${label};mpi" SKIP_RETURN_CODE 77 TIMEOUT 300
      PROCESSORS ${ranks} ENVIRONMENT "FELA_DEVICE=${device};${fela_mpirun_environment}")
  endforeach()
  set_property(TEST ${name}.3-ranks.host-async APPEND PROPERTY ENVIRONMENT FELA_MEM_DEBUG=1)
endfunction()

# Lets Open MPI run as root, in a container, and with more ranks than cores.
set(fela_mpirun_environment
  GTEST_COLOR=no OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_plm=isolated)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  list(APPEND fela_mpirun_environment
    LSAN_OPTIONS=fast_unwind_on_malloc=0:print_suppressions=0:suppressions=${PROJECT_SOURCE_DIR}/.ci/leak-suppressions)
endif()
