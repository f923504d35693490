slotwise_library(proto
  address.cpp
  command_description.cpp
  command_keys.cpp
  command_table.cpp
  host.cpp
  key_split.cpp
  quantity.cpp
  line_words.cpp
  request_parser.cpp
  resp_parser.cpp
  slot.cpp
  text.cpp
  topology.cpp
  topology_reply.cpp)

file(READ include/slotwise/version.hpp version_header)
foreach(definition "MAJOR ${PROJECT_VERSION_MAJOR}" "MINOR ${PROJECT_VERSION_MINOR}"
                   "PATCH ${PROJECT_VERSION_PATCH}" "STRING \"${PROJECT_VERSION}\"")
  if(NOT version_header MATCHES "#define SLOTWISE_VERSION_${definition}[\r\n]")
    message(FATAL_ERROR
      "slotwise/version.hpp disagrees with the project: define SLOTWISE_VERSION_${definition}")
  endif()
endforeach()
