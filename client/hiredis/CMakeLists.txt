find_package(Hiredis 0.14.1 QUIET)
if(NOT Hiredis_FOUND)
  message(STATUS "hiredis 0.14.1 or later was not found, so slotwise::hiredis is left out")
  return()
endif()

slotwise_library(hiredis
  context.cpp
  owned_reply.cpp
  pipeline.cpp)
target_link_libraries(slotwise_hiredis PUBLIC slotwise::client Hiredis::Hiredis)
