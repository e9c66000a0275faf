configure_file(${PROJECT_SOURCE_DIR}/cmake/config.h.in ${PROJECT_BINARY_DIR}/include/fela/base/config.h)
configure_file(${PROJECT_SOURCE_DIR}/cmake/mpi_config.h.in ${PROJECT_BINARY_DIR}/include/fela/base/mpi_config.h)

# What code needs in order to include the headers under source/.
add_library(fela-internals INTERFACE)
target_include_directories(fela-internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fela-internals INTERFACE
  Boost::headers Eigen3::Eigen OpenMP::OpenMP_CXX PNG::PNG Threads::Threads ZLIB::ZLIB)

if(FELA_WITH_CUDA)
  # The libraries for a user's own CUDA code. They are slow to load, so only those that are called stay linked.
  add_library(fela-cuda INTERFACE)
  add_library(fela::cuda ALIAS fela-cuda)
  set_target_properties(fela-cuda PROPERTIES EXPORT_NAME cuda)
  target_link_libraries(fela-cuda INTERFACE CUDA::cudart CUDA::cublas CUDA::cusparse CUDA::cusolver)
  target_link_options(fela-cuda INTERFACE $<HOST_LINK:LINKER:--as-needed>)
  target_link_libraries(fela-internals INTERFACE fela::cuda)
endif()

if(FELA_WITH_MPI)
  # As needed, because CMake also names the library of MPI's old C++ bindings.
  target_link_libraries(fela-internals INTERFACE MPI::MPI_CXX)
  target_link_options(fela-internals INTERFACE $<HOST_LINK:LINKER:--as-needed>)
endif()
if(FELA_WITH_METIS)
  target_link_libraries(fela-internals INTERFACE ${METIS_LIBRARY})
  target_include_directories(fela-internals SYSTEM INTERFACE ${METIS_INCLUDE_DIR})
endif()

fela_find_sources(library_sources .)
list(FILTER library_sources EXCLUDE REGEX "driver/command/")

add_library(fela SHARED)
add_library(fela::fela ALIAS fela)
fela_add_sources(fela ${library_sources})
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  # Unrolled and inlined, with a check at every access, these would take many minutes each.
  fela_find_sources(physics_sources matrix_free/physics)
  set_property(SOURCE ${physics_sources} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CXX>:-O0>)
endif()
set_target_properties(fela PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(fela PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_link_libraries(fela PRIVATE $<BUILD_INTERFACE:fela-internals>)
target_compile_features(fela PUBLIC cxx_std_20)
# CMake 3.25 gives nvcc C++17 when asked for C++20.
target_compile_options(fela PUBLIC "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20;--expt-relaxed-constexpr>")

# For a deal.II project, whose own flags name an earlier standard.
add_library(fela-dealii INTERFACE)
add_library(fela::dealii ALIAS fela-dealii)
set_target_properties(fela-dealii PROPERTIES EXPORT_NAME dealii)
target_link_libraries(fela-dealii INTERFACE fela::fela)
target_compile_options(fela-dealii INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-std=c++20>)

fela_find_sources(command_sources driver/command)
if(FELA_BUILD_COMMAND AND command_sources)
  fela_add_program(fela-command ${command_sources})
  set_target_properties(fela-command PROPERTIES OUTPUT_NAME fela)
  target_link_libraries(fela-command PRIVATE fela-internals CLI11::CLI11 nlohmann_json::nlohmann_json)
endif()
