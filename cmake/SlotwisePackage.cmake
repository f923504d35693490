# What cpack makes: one tarball of everything, and a Debian package of each component.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build|\\.git|\\.cache)/")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The slotwise maintainers" CACHE STRING "Who maintains the packages")
string(TOLOWER "slotwise-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
  CPACK_PACKAGE_FILE_NAME)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_COMPONENTS_ALL development)
set(CPACK_COMPONENT_DEVELOPMENT_DESCRIPTION "Headers and libraries to build programs with.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libslotwise-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libasio-dev, libssl-dev")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SUGGESTS "libhiredis-dev, prometheus-cpp-dev")

if(NOT SLOTWISE_CLIENT_ONLY)
  list(APPEND CPACK_COMPONENTS_ALL programs)
  set(CPACK_COMPONENT_PROGRAMS_DESCRIPTION "The command-line tool and the SSD-backed server.")
  set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME slotwise)
  set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION database)
  set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS etcd-server)
endif()

if(BUILD_SHARED_LIBS)
  list(APPEND CPACK_COMPONENTS_ALL runtime)
  set(CPACK_COMPONENT_RUNTIME_DESCRIPTION "The shared libraries.")
  set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME libslotwise${SLOTWISE_ABI})
  set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
  set(runtime "libslotwise${SLOTWISE_ABI} (= ${PROJECT_VERSION})")
  string(APPEND CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS ", ${runtime}")
  set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS "${runtime}")

  # dpkg-shlibdeps must be able to open every library, also those that no package provides.
  get_filename_component(hiredis_folder "${Hiredis_LIBRARY}" DIRECTORY)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/proto
    ${PROJECT_BINARY_DIR}/client ${PROJECT_BINARY_DIR}/client/prometheus ${hiredis_folder})
endif()

include(CPack)
