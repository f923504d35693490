# What is installed. The components are runtime (shared libraries), development and programs.

get_property(libraries GLOBAL PROPERTY SLOTWISE_LIBRARIES)
set(programs "")
if(NOT SLOTWISE_CLIENT_ONLY)
  set(programs slotwise slotwise-server)
endif()

# Shared libraries are found from the file that needs them, so that an installation can be moved.
if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET ${libraries} PROPERTY INSTALL_RPATH "$ORIGIN")
  set_property(TARGET ${programs} PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
endif()

# --- The libraries

install(TARGETS ${libraries} EXPORT slotwise-targets
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  ARCHIVE COMPONENT development)
foreach(library IN LISTS libraries)
  get_target_property(folder ${library} SOURCE_DIR)
  install(DIRECTORY ${folder}/include/ TYPE INCLUDE COMPONENT development
    REGEX "/include/slotwise/(proto|resp)$" EXCLUDE)
endforeach()
# Of those two folders, only what the public headers include.
foreach(header proto/command_table.hpp resp/view.hpp resp/writer.hpp)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES proto/include/slotwise/${header}
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/slotwise/${folder} COMPONENT development)
endforeach()

if(BUILD_SHARED_LIBS)
  set(licensed runtime)
else()
  set(licensed development)
endif()
install(FILES LICENSE
  DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libslotwise COMPONENT ${licensed})

# --- For find_package

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/slotwise)

# The templates in our headers, and hiredis's replies, must match what was compiled.
find_package(Asio QUIET)
find_package(Hiredis QUIET)
string(REGEX MATCH "^[0-9]+" hiredis_major "${Hiredis_VERSION}")

configure_package_config_file(cmake/slotwise-config.cmake.in slotwise-config.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(slotwise-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT slotwise-targets NAMESPACE slotwise::
  DESTINATION ${package_dir} COMPONENT development)
install(FILES
  ${PROJECT_BINARY_DIR}/slotwise-config.cmake
  ${PROJECT_BINARY_DIR}/slotwise-config-version.cmake
  cmake/FindAsio.cmake
  cmake/FindHiredis.cmake
  DESTINATION ${package_dir} COMPONENT development)

# --- For pkg-config

function(slotwise_pkg_config name description libs requires)
  file(RELATIVE_PATH to_includes
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/slotwise.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endfunction()

# A static library needs its own dependencies even when they, and the program, are linked shared.
set(openssl "")
if(NOT BUILD_SHARED_LIBS)
  set(openssl "libssl >= 3, libcrypto")
endif()
slotwise_pkg_config(slotwise "${PROJECT_DESCRIPTION}"
  "-lslotwise_client -lslotwise_proto -pthread" "${openssl}")
if(TARGET slotwise_hiredis)
  slotwise_pkg_config(slotwise-hiredis "The calls of hiredis, on a slotwise client"
    -lslotwise_hiredis "slotwise = ${PROJECT_VERSION}, hiredis")
endif()
if(TARGET slotwise_prometheus)
  slotwise_pkg_config(slotwise-prometheus "A slotwise client's metrics, for Prometheus"
    -lslotwise_prometheus "slotwise = ${PROJECT_VERSION}, prometheus-cpp-pull")
endif()

# --- The programs

if(programs)
  install(TARGETS ${programs} COMPONENT programs)
  install(DIRECTORY tools/deploy tools/monitoring
    DESTINATION ${CMAKE_INSTALL_DATADIR}/slotwise COMPONENT programs)
  install(FILES LICENSE README.md
    DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/slotwise COMPONENT programs)
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/slotwise COMPONENT programs)
endif()
