fela_add_program(test-trilinos both_ways.cc)
target_link_libraries(test-trilinos PRIVATE fela-mpi-test-support fela-with-trilinos fela-unoptimised)
fela_test_on_ranks(trilinos trilinos RANKS 1 3 COMMAND $<TARGET_FILE:test-trilinos>)

if(Epetra_FOUND)
  target_compile_definitions(test-trilinos PRIVATE FELA_TEST_EPETRA)
endif()

if(Ifpack2_FOUND AND MueLu_FOUND)
  add_library(trilinos-factories OBJECT)
  fela_add_sources(trilinos-factories factories/factories.cc)
  target_link_libraries(trilinos-factories PRIVATE fela-with-trilinos fela-unoptimised)
  # In Trilinos 13.2, Teuchos has a constructor that is not valid C++20, and Kokkos Kernels a template that
  # is not valid at all, which clang 19 notices unless it parses templates late.
  if(NOT TARGET Tpetra::all_libs)
    set_target_properties(trilinos-factories PROPERTIES CXX_STANDARD 17)
    target_compile_options(trilinos-factories PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing>)
  endif()
  target_link_libraries(test-trilinos PRIVATE trilinos-factories)
  target_compile_definitions(test-trilinos PRIVATE FELA_TEST_IFPACK2_AND_MUELU)
endif()
