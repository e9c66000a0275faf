fela_add_program(fela-benchmark-dealii assembly.cc main.cc matrix_free.cc solve.cc
                  ../model_problem.cu ../problems.cu ../timing.cc)
target_include_directories(fela-benchmark-dealii PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fela-benchmark-dealii PRIVATE fela-with-dealii)
