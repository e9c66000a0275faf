add_test(NAME package.find_package
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/find_package.sh ${PROJECT_BINARY_DIR})
add_test(NAME package.fetch_content COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch_content.sh ${PROJECT_SOURCE_DIR})
set_tests_properties(package.find_package package.fetch_content PROPERTIES
  LABELS package ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")

if(FELA_TEST_DEALII)
  add_test(NAME package.dealii
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dealii.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
  set_tests_properties(package.dealii PROPERTIES
    LABELS "package;dealii" ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endif()

# Never built: it puts the consumer's files where clang-tidy and editors find them.
add_library(consumer-sources OBJECT EXCLUDE_FROM_ALL)
target_link_libraries(consumer-sources PRIVATE fela::fela)
fela_add_sources(consumer-sources consumer/plain.cc consumer/kernels.cu)

if(PROJECT_IS_TOP_LEVEL AND TARGET fela-command)
  foreach(generator IN ITEMS TGZ DEB)
    add_test(NAME package.cpack.${generator}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cpack.sh ${PROJECT_BINARY_DIR} ${generator})
    set_tests_properties(package.cpack.${generator} PROPERTIES LABELS package SKIP_RETURN_CODE 77)
  endforeach()
endif()
