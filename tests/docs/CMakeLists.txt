# Compiles every C++ snippet of the README and the docs, so that none can drift from the library.

find_program(SLOTWISE_AWK awk REQUIRED)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
if(NOT TARGET slotwise::prometheus)
  list(REMOVE_ITEM pages ${PROJECT_SOURCE_DIR}/docs/metrics.md)
endif()

set(extractor ${CMAKE_CURRENT_SOURCE_DIR}/extract_snippets.awk)
set(snippets ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp)
add_custom_command(OUTPUT ${snippets}
  COMMAND ${SLOTWISE_AWK} -v out=${snippets} -f ${extractor} ${pages}
  DEPENDS ${extractor} ${pages}
  VERBATIM)
add_custom_target(doc_snippets_source DEPENDS ${snippets})  # For clang-tidy, which builds nothing.

add_library(doc_snippets OBJECT ${snippets})
add_dependencies(doc_snippets doc_snippets_source)
slotwise_target(doc_snippets)
set_target_properties(doc_snippets PROPERTIES UNITY_BUILD OFF)
target_include_directories(doc_snippets PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# A snippet shows a value without using it.
target_compile_options(doc_snippets PRIVATE -O0 -g0 -Wno-shadow -Wno-unused -Wno-unused-parameter)
target_link_libraries(doc_snippets PRIVATE slotwise::client
  $<TARGET_NAME_IF_EXISTS:slotwise::prometheus> $<TARGET_NAME_IF_EXISTS:slotwise::hiredis>)
