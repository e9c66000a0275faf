# The target comes first, because deal.II's package empties CMAKE_CUDA_ARCHITECTURES.
fela_add_program(fela-benchmark-dealii assembly.cc ../model_problem.cu ../problems.cu ../timing.cc)
target_include_directories(fela-benchmark-dealii PRIVATE ${PROJECT_SOURCE_DIR}/tests)

find_package(deal.II REQUIRED CONFIG)
target_include_directories(fela-benchmark-dealii SYSTEM PRIVATE ${DEAL_II_INCLUDE_DIRS})
target_link_libraries(fela-benchmark-dealii PRIVATE ${DEAL_II_LIBRARIES_RELEASE})
