# In the build folder, `cpack` makes an archive of the installation, which can be unpacked anywhere, and
# `cpack -G DEB` a Debian package, which depends on the packages of the libraries that this build links.
set(CPACK_GENERATOR TGZ)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The Fela project")
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The fela command, the library, its headers and its CMake package.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(FELA_WITH_CUDA)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CUDAToolkit_LIBRARY_DIR})
endif()

include(CPack)
