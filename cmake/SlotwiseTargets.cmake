# The compiler settings that every target of the project shares.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(SLOTWISE_SANITIZE)
  add_compile_options(-fsanitize=${SLOTWISE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SLOTWISE_SANITIZE})
endif()

if(SLOTWISE_SANITIZE MATCHES undefined AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/ubsan_ignorelist.txt)
endif()

# This hides missing includes, which clang-tidy finds.
if(SLOTWISE_PRECOMPILE)
  # All who share it must agree on these.
  add_compile_options(-fPIC -pthread -DGTEST_HAS_PTHREAD=1)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wpedantic -D_FILE_OFFSET_BITS=64 -Wno-error=invalid-pch)
  endif()
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(slotwise_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_compile_features(slotwise_precompiled PRIVATE cxx_std_20)
  target_precompile_headers(slotwise_precompiled PRIVATE
    <algorithm> <chrono> <condition_variable> <coroutine> <deque> <filesystem> <fstream>
    <functional> <future> <list> <map> <random> <ranges> <set> <span> <thread> <unordered_map>
    <variant> <gmock/gmock.h> <nlohmann/json.hpp>)
endif()

# Gives a target the project's language level and warnings.
function(slotwise_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
    -Wno-sign-conversion -Wno-missing-field-initializers
    # GCC 12 reports overlaps in std::string's own operator+ that cannot happen (GCC bug 105329).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    # When optimising, GCC 12 mistakes the allocator of Asio's coroutine frames for a mismatch.
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<NOT:$<CONFIG:Debug>>>:-Wno-mismatched-new-delete>
    # In a unity build, GCC takes every source file for a header.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
    # There, Clang also takes one file's locals to shadow another's names.
    $<$<AND:$<CXX_COMPILER_ID:Clang>,$<BOOL:$<TARGET_PROPERTY:UNITY_BUILD>>>:-Wno-shadow>
    $<$<BOOL:${SLOTWISE_WERROR}>:-Werror>)
  if(target IN_LIST SLOTWISE_OPTIMISE)
    # The precompiled header is for -O0 only. The checks stay those of -O0, which lacks object-size.
    target_compile_options(${target} PRIVATE -O1 -fno-sanitize=object-size)
  elseif(SLOTWISE_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM slotwise_precompiled)
  endif()
endfunction()

# Declares the installed library slotwise::<name>, whose public headers are in ./include.
function(slotwise_library name)
  set(target slotwise_${name})
  add_library(${target} ${ARGN})
  add_library(slotwise::${name} ALIAS ${target})
  slotwise_target(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION} SOVERSION ${SLOTWISE_ABI})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_property(GLOBAL APPEND PROPERTY SLOTWISE_LIBRARIES ${target})
endfunction()

# Declares slotwise_<name>, the objects of one layer of slotwise::client.
function(slotwise_client_layer name)
  set(target slotwise_${name})
  add_library(${target} OBJECT ${ARGN})
  slotwise_target(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PUBLIC
    ${PROJECT_SOURCE_DIR}/client/include ${PROJECT_SOURCE_DIR}/client)
  target_link_libraries(${target} PUBLIC slotwise::proto)
endfunction()
