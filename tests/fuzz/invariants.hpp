// What must hold of each parser for any input at all. The fuzzers and the property tests call
// these; each throws std::logic_error, saying what it found broken.
#pragma once

#include <string_view>

namespace slotwise::test {

/// How a stream is split changes nothing, and hiredis reads RESP2 as we do.
void check_resp(std::string_view input);

/// How a client's stream is split changes nothing, every request keeps to the limits, and its words
/// read back when they are encoded again.
void check_request(std::string_view input);

/// A reply gives a sound topology or a reason, and a redirect a valid slot and address.
void check_topology(std::string_view input);

/// A string gives valid options or a printable error. As a password it is never shown, and once
/// percent-encoded it arrives unchanged.
void check_connection_string(std::string_view input);

/// A value for RESTORE, which is given a right checksum, is refused with a reason or keeps the
/// promises of its type, and reads back when it is encoded again. In payload_invariants.cpp.
void check_payload(std::string_view input);

/// A store with the damage that the input describes is refused, or else works and serves nothing
/// that was not written. In tests/server/storage/damaged_store.cpp.
void check_recovery(std::string_view input);

}  // namespace slotwise::test
