# Finds hiredis, whose CMake package differs between releases, and defines Hiredis::Hiredis.

find_path(Hiredis_INCLUDE_DIR hiredis/hiredis.h)
find_library(Hiredis_LIBRARY hiredis)
if(Hiredis_INCLUDE_DIR)
  file(STRINGS ${Hiredis_INCLUDE_DIR}/hiredis/hiredis.h Hiredis_VERSION
    REGEX "^#define HIREDIS_(MAJOR|MINOR|PATCH) ")
  list(TRANSFORM Hiredis_VERSION REPLACE "[^0-9]" "")
  list(JOIN Hiredis_VERSION . Hiredis_VERSION)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Hiredis REQUIRED_VARS Hiredis_LIBRARY Hiredis_INCLUDE_DIR
  VERSION_VAR Hiredis_VERSION
  REASON_FAILURE_MESSAGE "install hiredis (Debian: libhiredis-dev)")

if(Hiredis_FOUND AND NOT TARGET Hiredis::Hiredis)
  add_library(Hiredis::Hiredis UNKNOWN IMPORTED GLOBAL)
  set_target_properties(Hiredis::Hiredis PROPERTIES
    IMPORTED_LOCATION ${Hiredis_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${Hiredis_INCLUDE_DIR})
endif()
