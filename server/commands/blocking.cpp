// The timeouts of blocking commands, with Valkey's errors.
#include "server/commands/blocking.hpp"

#include <cmath>
#include <cstdint>
#include <limits>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"

namespace slotwise::commands {
namespace {

std::optional<std::chrono::milliseconds> checked_timeout(reply_writer& reply, long double ms) {
  using namespace std::chrono;
  const auto now = floor<milliseconds>(system_clock::now().time_since_epoch()).count();
  if (ms < 0) return refuse(reply, "ERR timeout is negative");
  if (ms > static_cast<long double>(std::numeric_limits<std::int64_t>::max() - now)) {
    return refuse(reply, "ERR timeout is out of range");
  }
  return milliseconds(static_cast<std::int64_t>(ms));
}

}  // namespace

std::optional<std::chrono::milliseconds> timeout_in_seconds(reply_writer& reply,
                                                            std::string_view word) {
  const auto seconds = parse_float(word);
  if (!seconds) return refuse(reply, "ERR timeout is not a float or out of range");
  return checked_timeout(reply, std::ceil(*seconds * 1000));
}

std::optional<std::chrono::milliseconds> timeout_in_milliseconds(reply_writer& reply,
                                                                 std::string_view word) {
  const auto ms = parse_integer(word);
  if (!ms) return refuse(reply, "ERR timeout is not an integer or out of range");
  return checked_timeout(reply, static_cast<long double>(*ms));
}

}  // namespace slotwise::commands
