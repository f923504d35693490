// A plain, blocking connection to one node, which shares no code with the slotwise client.
#pragma once

#include <slotwise/address.hpp>
#include <slotwise/local/stream.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct redisReader;  // NOLINT(readability-identifier-naming): hiredis's name

namespace slotwise::local {

/// A RESP2 reply.
struct admin_reply {
  enum class kind { nil, text, integer, array, error };

  kind type = kind::nil;
  std::string text;  ///< Of a string, a status or an error.
  std::int64_t integer = 0;
  std::vector<admin_reply> elements;

  const admin_reply& operator[](std::size_t index) const { return elements.at(index); }

  /// The value of the line `name:value` in the text of `INFO` or `CLUSTER INFO`, or else empty.
  std::string field(std::string_view name) const;
};

/// Connects on first use, and again whenever the node has closed the connection. Not thread-safe.
class admin {
public:
  explicit admin(address node, std::string password = {},
                 std::chrono::milliseconds timeout = std::chrono::seconds(20),
                 std::optional<stream_tls> tls = {});

  /// Throws if the node cannot be reached, or answers with an error.
  admin_reply call(const std::vector<std::string>& command);

  /// As `call`, but gives either failure as a reply of kind `error`.
  admin_reply try_call(const std::vector<std::string>& command);

private:
  admin_reply exchange(const std::vector<std::string>& command);
  admin_reply connect();
  admin_reply drop_connection(std::string cause);

  struct closer {
    void operator()(redisReader* reader) const noexcept;
  };

  address node_;
  std::string password_;
  std::chrono::milliseconds timeout_;
  std::optional<stream_tls> tls_;
  std::optional<stream> stream_;
  std::unique_ptr<redisReader, closer> reader_;
};

}  // namespace slotwise::local
