add_subdirectory(local)
add_subdirectory(slotwise)
