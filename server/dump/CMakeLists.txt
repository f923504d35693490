pkg_check_modules(liblzf REQUIRED IMPORTED_TARGET liblzf)

slotwise_server_layer(dump
  crc64.cpp
  decode.cpp
  encode.cpp
  packed.cpp
  reader.cpp
  stream_layout.cpp
  writer.cpp)
target_link_libraries(slotwise_server_dump PRIVATE PkgConfig::liblzf)
