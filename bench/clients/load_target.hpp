// Where an offered load goes.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include <asio/io_context.hpp>

#include <slotwise/options.hpp>

#include "meters.hpp"

namespace slotwise::bench {

class load_target {
public:
  struct ticket {
    clock::time_point due;
    bool counted = true;
  };

  virtual ~load_target() = default;

  virtual void get(std::string_view key, ticket call) = 0;
  virtual void set(std::string_view key, std::string_view value, ticket call) = 0;

  /// Is called on the loop as each call ends. `problem` is empty unless it failed.
  std::function<void(ticket call, bool found, std::string_view problem)> on_end;
};

std::unique_ptr<load_target> through_slotwise(asio::io_context& loop, const options& settings);
std::unique_ptr<load_target> on_bare_connection(asio::io_context& loop, const address& server);

}  // namespace slotwise::bench
