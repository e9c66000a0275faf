# Finds MPI and METIS, which are both optional. This file is not installed.

include(CheckCXXSourceCompiles)

set(MPI_CXX_SKIP_MPICXX ON)
if(NOT DEFINED FELA_WITH_MPI)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
option(FELA_WITH_MPI "Work across MPI ranks" ${MPI_CXX_FOUND})

if(FELA_WITH_MPI)
  find_package(MPI 3 REQUIRED COMPONENTS CXX)
  # Those of Open MPI, of MPICH and its relatives, and of the standard ABI.
  foreach(type IN ITEMS "struct ompi_communicator_t *" "int" "struct MPI_ABI_Comm *")
    string(MAKE_C_IDENTIFIER "FELA_MPI_COMM_IS_${type}" matches)
    set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
    set(CMAKE_REQUIRED_QUIET ON)
    check_cxx_source_compiles("#include <mpi.h>\ntypedef ${type} MPI_Comm;\nint main() {}" ${matches})
    unset(CMAKE_REQUIRED_LIBRARIES)
    if(${matches})
      set(FELA_MPI_COMM ${type})
      break()
    endif()
  endforeach()
  if(NOT FELA_MPI_COMM)
    message(FATAL_ERROR "Fela does not know this MPI's type for MPI_Comm. Configure with -DFELA_WITH_MPI=OFF.")
  endif()

  # On clusters MPI lies outside the folders that the loader searches.
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

  find_path(METIS_INCLUDE_DIR metis.h)
  find_library(METIS_LIBRARY metis)
endif()

set(metis_is_there OFF)
if(METIS_INCLUDE_DIR AND METIS_LIBRARY)
  set(metis_is_there ON)
endif()
include(CMakeDependentOption)
cmake_dependent_option(FELA_WITH_METIS "Partition with METIS" ON "FELA_WITH_MPI;metis_is_there" OFF)
message(STATUS "Fela: MPI ${FELA_WITH_MPI}, METIS ${FELA_WITH_METIS}")
