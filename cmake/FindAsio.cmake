# Finds standalone Asio, which ships no CMake package, and defines Asio::Asio.

find_path(Asio_INCLUDE_DIR asio/version.hpp)
if(Asio_INCLUDE_DIR)
  file(STRINGS ${Asio_INCLUDE_DIR}/asio/version.hpp Asio_VERSION REGEX "^#define ASIO_VERSION ")
  string(REGEX REPLACE ".* ([0-9])0*([0-9]+)[0-9][0-9]( .*|$)" "\\1.\\2" Asio_VERSION "${Asio_VERSION}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Asio REQUIRED_VARS Asio_INCLUDE_DIR VERSION_VAR Asio_VERSION
  REASON_FAILURE_MESSAGE "install standalone Asio 1.22 or later (Debian: libasio-dev)")

if(Asio_FOUND AND NOT TARGET Asio::Asio)
  add_library(Asio::Asio INTERFACE IMPORTED GLOBAL)
  target_include_directories(Asio::Asio INTERFACE ${Asio_INCLUDE_DIR})
  # Asio 1.22 does not recognise the coroutines of newer Clang releases by itself.
  target_compile_definitions(Asio::Asio INTERFACE
    "$<$<CXX_COMPILER_ID:Clang>:ASIO_HAS_CO_AWAIT=1;ASIO_HAS_STD_COROUTINE=1>")
endif()
