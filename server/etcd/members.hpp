// Asks etcd's members: logs in, and finds one that answers.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "server/etcd/gateway.hpp"
#include "server/etcd/http_loop.hpp"
#include "server/etcd/location.hpp"
#include "server/etcd/result.hpp"

namespace slotwise::etcd {

struct answer {
  enum class kind : std::uint8_t {
    given,
    refused,  ///< It was not run, and another member would say the same.
    not_run,  ///< Another member may do better.
    unknown,
  };

  kind what = kind::given;
  gateway::reply reply;
  trouble cause = trouble::unavailable;
  std::string problem;  ///< With the endpoint.
  bool needs_token = false;
  clock::time_point asked_at;

  bool given() const noexcept { return what == kind::given; }
  failure error() const { return {cause, problem}; }
};

/// For the loop's thread. No callback runs before the call that was given it has returned.
class members {
public:
  using on_answer = std::function<void(answer)>;
  using attempt = std::function<void(std::size_t member, on_answer)>;

  members(http_loop& loop, location where, credentials who);

  const std::string& prefix() const noexcept { return where_.prefix; }
  const std::string& url(std::size_t member) const { return where_.endpoints[member]; }

  /// The one that is asked first: it stays so until another has answered in its place.
  std::size_t preferred() const noexcept { return preferred_; }
  std::function<void()> on_new_preference = [] {};

  /// Asks one member, after logging in if need be.
  void ask(std::size_t member, gateway::request request, std::chrono::milliseconds limit,
           on_answer done, bool at_most_once = false);

  /// Makes the attempt on one member after another, until one is given or refused. It waits only
  /// `head_start` for each before it also tries the next, so the attempt must be safe to repeat.
  void race(std::chrono::milliseconds head_start, attempt each, on_answer done);

  /// Tries another member only when the request cannot have run.
  void ask_once(gateway::request request, std::chrono::milliseconds limit, on_answer done);

  /// Sends `request` with the token that the last `ask` used. The last answer is not `given`.
  http_loop::transfer_id stream(std::size_t member, gateway::request request, on_answer each);

private:
  struct contest;

  void enter_next(const std::shared_ptr<contest>& race);
  void send(std::size_t member, gateway::request request, std::chrono::milliseconds limit,
            bool at_most_once, const std::string& token, on_answer done);
  void log_in(std::size_t member, on_answer done);
  answer interpret(std::size_t member, const http_reply& reply);

  http_loop& loop_;
  const location where_;
  const credentials who_;
  std::size_t preferred_ = 0;
  std::string token_;
  std::uint64_t cluster_ = 0;
};

}  // namespace slotwise::etcd
