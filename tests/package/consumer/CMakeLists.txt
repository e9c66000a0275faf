# A user's project. It fetches Fela if FELA_URL is set, and looks for an installation otherwise.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(FELA_URL)
  include(FetchContent)
  FetchContent_Declare(fela GIT_REPOSITORY ${FELA_URL} GIT_TAG main)
  FetchContent_MakeAvailable(fela)
else()
  find_package(fela 0.1 REQUIRED)
endif()

add_executable(plain plain.cc)
target_link_libraries(plain PRIVATE fela::fela)

if(WITH_KERNELS)
  add_executable(kernels)
  target_link_libraries(kernels PRIVATE fela::fela)
  fela_add_kernels(kernels kernels.cu)
endif()
