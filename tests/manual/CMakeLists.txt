# The C++ blocks of the manual, taken from its pages at each build. blocks.awk says how.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/doc/*.md)

# Optimising the kernels' host side would take longer than running it.
set(CMAKE_CUDA_FLAGS_RELEASE "")

# Each source is generated, and takes its blocks' context from the header of the same name here.
function(fela_add_manual_program target)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM unit)
    add_custom_command(OUTPUT ${source} DEPENDS blocks.awk ${pages} VERBATIM
      COMMENT "Taking the manual's blocks for ${source}"
      COMMAND awk -v unit=${unit} -f ${CMAKE_CURRENT_SOURCE_DIR}/blocks.awk ${pages} > ${source})
  endforeach()
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_BINARY_DIR}/ OUTPUT_VARIABLE sources)
  fela_add_program(${target} ${sources})
  target_link_libraries(${target} PRIVATE fela-test-support fela-unoptimised)
  # A block may hide names of its context, and leaves its results to the reader.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wno-shadow;-Wno-unused>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-shadow,-Wno-unused;--diag-suppress=177,550>")
  # clang-tidy runs without a build, when these sources do not exist.
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

fela_add_manual_program(test-manual plain.cc kernels.cu)
fela_test_on_each_back_end(manual manual test-manual)

if(FELA_WITH_MPI)
  fela_add_manual_program(test-manual-mpi ranks.cc)
  target_link_libraries(test-manual-mpi PRIVATE fela-mpi-test-support)
  fela_test_on_ranks(manual manual RANKS 1 3 COMMAND $<TARGET_FILE:test-manual-mpi>)
endif()

if(FELA_TEST_DEALII)
  fela_add_manual_program(test-manual-dealii dealii.cc)
  target_link_libraries(test-manual-dealii PRIVATE fela-with-dealii)
  fela_test_on_each_back_end(manual-dealii "manual;dealii" test-manual-dealii)
endif()

if(FELA_TEST_TRILINOS)
  fela_add_manual_program(test-manual-trilinos trilinos.cc)
  target_link_libraries(test-manual-trilinos PRIVATE fela-mpi-test-support fela-with-trilinos)
  fela_test_on_ranks(manual-trilinos "manual;trilinos" RANKS 1 COMMAND $<TARGET_FILE:test-manual-trilinos>)
endif()

foreach(check IN ITEMS links excerpts)
  add_test(NAME manual.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${check}.sh WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(manual.${check} PROPERTIES LABELS manual)
endforeach()
