// A stream in a payload.
#pragma once

#include <string>

#include "server/dump/content.hpp"
#include "server/dump/reader.hpp"
#include "server/dump/type_code.hpp"

namespace slotwise::dump {

/// `type` is one of a stream's.
stream_content read_stream(reader& in, type_code type);

/// As `type_code::stream_with_counters`.
void append_stream(std::string& out, const stream_content& stream);

}  // namespace slotwise::dump
