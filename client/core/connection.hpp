// One pipelined connection to a node: its queue, the replies it is owed, and its life cycle.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include <slotwise/detail/call.hpp>
#include <slotwise/message.hpp>

#include "core/context.hpp"
#include "core/handshake.hpp"
#include "core/node_host.hpp"
#include "core/reply_stream.hpp"
#include "core/ring.hpp"

namespace slotwise::core {

class cache_tracker;

/// The object outlives its links: when one ends, it dials the next.
class connection final : private link_listener {
public:
  enum class use : std::uint8_t {
    shared,      ///< For any number of calls. Its silence and its latency tell the node's health.
    exclusive,   ///< For one blocking command or one lease at a time. Its silence means nothing.
    subscriber,  ///< For all the topics that are heard at the node.
  };

  connection(context& shared, node_host& host, node& owner, use purpose);
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection();

  // Carrying calls: connection_calls.cpp.

  void enqueue(detail::call& call) noexcept { waiting_.push_back(call); }
  /// Sends what the limits allow, or dials if calls are waiting for that.
  void flush();
  /// The reply at `position` is no longer wanted. It still counts until it has come.
  void forget(std::uint32_t position);
  void ping();
  void authenticate(const credentials& login);
  /// Appends the calls that wait here or whose replies are wanted.
  void list_calls(std::vector<detail::call*>& calls);

  // What a link remembers: connection_state.cpp.

  void lend_to(lease& holder) noexcept { lease_ = &holder; }
  void end_lease();
  bool leased() const noexcept { return lease_ != nullptr; }
  bool vacant() const noexcept { return idle() && !leased(); }

  // Hearing more than replies: connection_pushes.cpp.

  void unsubscribe(const topic& unwanted);

  // The life cycle: connection.cpp.

  /// Dials, unless it is connected or backing off.
  void connect();
  /// Dials anew once every reply has come.
  void retire();
  /// Closes at once. Every call must have been withdrawn.
  void hang_up();
  /// Does what is due, and says when something next will be.
  time_point tick();

  node& owner() const noexcept { return owner_; }
  bool ready() const noexcept { return stage_ == stage::ready; }
  bool dialling() const noexcept { return stage_ == stage::dialling || stage_ == stage::greeting; }
  bool dial_failed() const noexcept { return dial_failed_; }
  time_point redial_at() const noexcept { return redial_at_; }
  bool has_waiting() const noexcept { return !waiting_.empty(); }
  bool idle() const noexcept { return waiting_.empty() && owed_.empty(); }
  std::size_t address_count() const { return link_ ? link_->address_count() : address_count_; }

  /// Since when it has been waiting for the peer without any sign from it, or `never`.
  time_point silent_since() const noexcept { return silent_since_; }
  time_point last_heard() const noexcept { return last_heard_; }
  /// Counts bytes that have arrived, but that the loop has not got to, as heard.
  void check_for_input();

private:
  enum class stage : std::uint8_t { closed, dialling, greeting, ready };
  enum class permission : std::uint8_t { unknown, asked, granted };
  enum class purpose_of_reply : std::uint8_t {
    call,
    ignored,
    auth,
    queued,
    trial_multi,
    unsubscribe,
    fill_preface,
    fill,    // A call's, which the near cache gets too.
    joined,  // A call's, which does not come from the server but from the near cache.
  };
  enum class heard_as : std::uint8_t { reply, push, end };

  struct owed_reply {
    detail::call* call = nullptr;  // Null if it is our own command, or the call gave up.
    time_point sent;
    std::uint32_t bytes = 0;
    std::uint16_t ahead = 0;  // How many replies were owed when it was sent.
    purpose_of_reply purpose = purpose_of_reply::ignored;
  };

  void on_link_progress() override;
  void on_link_ready(const std::optional<credentials>& login) override;
  void on_link_bytes(std::string_view bytes) override;
  void on_link_failed(errc code, std::string_view cause) override;

  bool gains_by_waiting();
  void write_waiting();
  void encode_preface(detail::call& call, std::string& out);
  void note_attempt(detail::call& call, purpose_of_reply purpose);
  void encode_own(std::string_view word, std::string& out);
  std::uint32_t expect(detail::call* call, std::size_t bytes, purpose_of_reply purpose);
  owed_reply settle();
  void send(std::string_view bytes);
  void read_replies();
  void deliver(const owed_reply& owed, resp::view reply);
  void heard();
  void set_silent_since(time_point when);
  bool has_call_that_outwaits(duration silence);
  time_point hedge_late_reads();

  bool encode_involved(detail::call& call, std::string& out, std::string_view& wire);
  void expect_queued(detail::call& call, std::uint32_t queued);
  bool knows(const std::string& script_hash);
  void on_trial_multi(resp::view reply);
  void on_not_queued(resp::view reply);
  time_point tick_leased();
  void forget_link_state();

  heard_as overhear(resp::view reply);
  heard_as overhear_subscriber(resp::view reply);
  bool next_owed_is(purpose_of_reply purpose);
  void start_listening(const greeting& said);
  void stop_listening();
  bool wants_tracking() const;
  purpose_of_reply consult_tracker(const detail::call& call, std::string& out);
  bool answer_joined();

  void dial();
  bool greet(resp::view reply);
  void fail(errc code, std::string_view cause, bool impostor = false);
  void close_link();
  time_point tick_ready();

  context& context_;
  node_host& host_;
  node& owner_;
  std::unique_ptr<link> link_;
  std::unique_ptr<handshake> handshake_;
  std::unique_ptr<credentials> renewed_login_;
  reply_stream replies_;
  detail::call_list waiting_;
  ring<owed_reply> owed_;
  lease* lease_ = nullptr;
  std::vector<std::size_t> known_scripts_;
  std::unique_ptr<cache_tracker> tracker_;
  std::list<topic> leaving_;  // One for each owed reply to an UNSUBSCRIBE.

  time_point silent_since_ = never;
  time_point last_heard_;
  time_point stage_began_;
  time_point redial_at_;
  duration quickest_reply_ = duration::max();
  duration latest_reply_{};
  std::size_t address_count_ = 0;
  std::uint32_t hedge_position_ = 0;  // Replies before this were considered for a hedge.
  std::uint32_t failures_ = 0;        // Dials that failed or did not last, in a row.
  stage stage_ = stage::closed;
  use use_;
  permission multi_ = permission::unknown;
  bool left_watching_ = false;  // By its last lease.
  bool readonly_ = false;
  bool retiring_ = false;
  bool dial_failed_ = false;
  bool listening_ = false;  // It has a tracker, or is a subscriber's.
  bool resp3_ = false;
};

}  // namespace slotwise::core
