# fela_add_kernels(<target> <file>...)
#
# Adds .cu files that call parallel_for or parallel_reduce to a target that links fela::fela. They are
# compiled by nvcc if Fela was built with CUDA, and as C++ otherwise.
#
# This is a macro because CMake can enable a language only at the scope of a file.
macro(fela_add_kernels target)
  target_sources(${target} PRIVATE ${ARGN})
  if(TARGET fela::cuda)
    _fela_enable_cuda()
    # One runtime for the process: Fela's streams and errors are those of the kernels.
    set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES fela::cuda)
    get_target_property(_fela_architectures ${target} CUDA_ARCHITECTURES)
    if(_fela_architectures STREQUAL "_fela_architectures-NOTFOUND")
      set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
    endif()
  else()
    # CMake adds -x itself only in projects that ask for version 3.20 or later.
    set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xc++)
  endif()
endmacro()

# Enables the CUDA language with the nvcc of the toolkit that was found, which need not be on the PATH.
macro(_fela_enable_cuda)
  if(NOT CMAKE_CUDA_COMPILER_LOADED)
    if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
      set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "CUDA compiler")
    endif()
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      _fela_choose_cuda_architectures()
    endif()
    enable_language(CUDA)
  endif()
endmacro()

# The GPUs of this machine. Without one, the oldest that CUDA 13 supports, whose PTX runs on all later ones.
function(_fela_choose_cuda_architectures)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  RESULT_VARIABLE status OUTPUT_VARIABLE capabilities ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${capabilities}")
  list(TRANSFORM architectures REPLACE "\\." "")
  list(REMOVE_DUPLICATES architectures)
  if(NOT status EQUAL 0 OR NOT architectures)
    set(architectures 75)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "CUDA architectures")
endfunction()
