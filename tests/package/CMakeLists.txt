# An outside project could not link libraries that were built with a sanitizer.
if(SLOTWISE_SANITIZE)
  return()
endif()

slotwise_test(package_test
  SOURCES package_test.cpp
  LIBRARIES slotwise_test_support
  LABELS package)
target_compile_definitions(package_test PRIVATE
  SLOTWISE_CMAKE="${CMAKE_COMMAND}"
  SLOTWISE_COMPILER="${CMAKE_CXX_COMPILER}"
  SLOTWISE_SOURCE="${PROJECT_SOURCE_DIR}"
  SLOTWISE_BUILD="${PROJECT_BINARY_DIR}")
