include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/fela)

install(TARGETS fela fela-dealii EXPORT fela-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET fela-cuda)
  install(TARGETS fela-cuda EXPORT fela-targets)
endif()
if(TARGET fela-command)
  install(TARGETS fela-command)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(EXPORT fela-targets NAMESPACE fela:: DESTINATION ${package_directory})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/fela-config.cmake.in package/fela-config.cmake
                              INSTALL_DESTINATION ${package_directory})
write_basic_package_version_file(package/fela-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/fela-config.cmake
              ${PROJECT_BINARY_DIR}/package/fela-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/FelaKernels.cmake
        DESTINATION ${package_directory})
