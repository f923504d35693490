# Programs that use the library as an application would.

foreach(example blocking coroutine rate_limiter session_store stream_consumer)
  add_executable(${example} ${example}.cpp)
  slotwise_target(${example})
  target_link_libraries(${example} PRIVATE slotwise::client)
endforeach()

if(TARGET slotwise::prometheus)
  add_executable(feature_store feature_store/main.cpp feature_store/model.cpp)
  slotwise_target(feature_store)
  target_link_libraries(feature_store PRIVATE slotwise::client slotwise::prometheus)

  # What tools/demo runs.
  add_custom_target(slotwise_demo)
  add_dependencies(slotwise_demo slotwise slotwise-server feature_store)
endif()
