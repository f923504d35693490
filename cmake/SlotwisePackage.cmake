# Installs what find_package(slotwise) reads.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/slotwise)

if(TARGET slotwise_prometheus)
  set(SLOTWISE_HAS_PROMETHEUS ON)
else()
  set(SLOTWISE_HAS_PROMETHEUS OFF)
endif()

configure_package_config_file(cmake/slotwise-config.cmake.in slotwise-config.cmake
  INSTALL_DESTINATION ${package_dir})
# Before 1.0, a minor release may change the interface.
write_basic_package_version_file(slotwise-config-version.cmake COMPATIBILITY SameMinorVersion)

install(EXPORT slotwise-targets NAMESPACE slotwise:: DESTINATION ${package_dir})
install(FILES
  ${PROJECT_BINARY_DIR}/slotwise-config.cmake
  ${PROJECT_BINARY_DIR}/slotwise-config-version.cmake
  cmake/FindAsio.cmake
  DESTINATION ${package_dir})
