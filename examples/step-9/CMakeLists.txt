# step-9 as a project of its own, which uses an installed Fela. The lines marked "Fela" are all that changed.
cmake_minimum_required(VERSION 3.25)
project(step-9 LANGUAGES CXX)

find_package(deal.II 9.4 REQUIRED)
add_executable(step-9 step-9.cc)
deal_ii_setup_target(step-9)

find_package(fela 0.1 REQUIRED)            # Fela
target_link_libraries(step-9 fela::dealii) # Fela
