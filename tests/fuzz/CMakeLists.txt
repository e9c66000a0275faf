# libFuzzer programs for the readers. The `fuzz` preset builds them, and the script `run` starts them.

# Only the readers and what they call, which is a fifth of the library.
set(library ${PROJECT_SOURCE_DIR}/source)
file(GLOB sources CONFIGURE_DEPENDS ${library}/base/*.cc ${library}/base/*.cu ${library}/io/gmsh/*.cc)
foreach(file IN ITEMS fe/mesh/boundary.cu fe/mesh/jacobians.cu fe/mesh/mesh.cc
                      io/line.cc io/tasks.cc io/text_reader.cc
                      io/matrix_market/header.cc io/matrix_market/parser.cc io/matrix_market/read.cc)
  list(APPEND sources ${library}/${file})
endforeach()
add_library(fela-readers STATIC)
fela_add_sources(fela-readers ${sources})
target_include_directories(fela-readers PUBLIC $<TARGET_PROPERTY:fela,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(fela-readers PUBLIC FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
target_compile_features(fela-readers PUBLIC cxx_std_20)
target_link_libraries(fela-readers PUBLIC fela-internals)

foreach(format IN ITEMS gmsh matrix_market)
  add_executable(fuzz-${format})
  fela_add_sources(fuzz-${format} ${format}.cc)
  target_link_libraries(fuzz-${format} PRIVATE fela-readers)
  target_link_options(fuzz-${format} PRIVATE -fsanitize=fuzzer)
endforeach()
