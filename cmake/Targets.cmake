# What Fela's own targets have in common. This file is not installed.

# Lists the .cc and .cu files under a folder. Those under a folder named cuda/ count only in a CUDA build.
function(fela_find_sources result folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cc ${folder}/*.cu)
  if(NOT FELA_WITH_CUDA)
    list(FILTER files EXCLUDE REGEX "(^|/)cuda/")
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
      LABELS ${label} SKIP_RETURN_CODE 77 ENVIRONMENT FELA_DEVICE=${device})
  endforeach()
  set_property(TEST ${name}.host-async APPEND PROPERTY ENVIRONMENT FELA_MEM_DEBUG=1)
endfunction()
