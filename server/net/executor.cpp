// One attempt at a command, and what may stand in its way.
#include "server/net/executor.hpp"

#include <algorithm>
#include <mutex>

#include "server/commands/command_keys.hpp"
#include "server/commands/command_queue.hpp"
#include "server/commands/tracking.hpp"

namespace slotwise::server {
namespace {

bool writes_only_by_scripts(const request& asked) noexcept {
  if (!asked.queue) return asked.what->is_script();
  return std::ranges::all_of(asked.queue->commands(), [&](const commands::queued_command& each) {
    return !each.what->may_write() || each.what->is_script();
  });
}

}  // namespace

void executor::attach(storage::partition& data) noexcept {
  scope_.data = data_ = &data;
  scope_.watched_keys = &watched_keys_.emplace(data, scope_.worker);
}

void executor::tick() {
  constexpr std::size_t swept_watches = 1024;
  refresh();
  if (data_ == nullptr) return;
  data_->tick(now_, wall_clock());
  scope_.watched_keys->sweep(swept_watches);
  blocked_.tick();
  tracked_.tick();
}

void executor::begin_turn() noexcept {
  const auto wall = std::chrono::system_clock::now();
  wall_offset_ = wall.time_since_epoch() - read_clock().time_since_epoch();
}

void executor::refresh() {
  read_clock();
  faults_ = node_.faults.any() ? node_.faults.active(now_) : active_faults();
  pause_ = node_.pause.active(now_).mode;
  role_.observe(now_, loaded());
  if (data_ != nullptr && expiry_held_ != (pause_ != pause_mode::none)) {
    expiry_held_ = !expiry_held_;
    data_->hold_expiry(expiry_held_);
  }
}

storage::unix_ms executor::wall_clock() const noexcept {
  return std::chrono::floor<std::chrono::milliseconds>(now_.time_since_epoch() + wall_offset_)
      .count();
}

bool executor::suspends(const request& asked) const noexcept {
  if (asked.what == nullptr) return faults_.stalled();
  if (asked.what->runs(commands::runs::despite_faults)) return false;
  if (faults_.stalled() || pause_ == pause_mode::all) return true;
  return pause_ == pause_mode::writes && asked.writes();
}

bool executor::holds(const request& asked) const noexcept {
  if (suspends(asked)) return true;
  // Until the largest clients have been closed, every further reply could make it worse.
  return asked.on_slot() && node_.client_memory_bytes.load(std::memory_order_relaxed) >
                                node_.config.client_memory_bytes;
}

bool executor::loaded() noexcept {
  if (!loaded_) loaded_ = data_ != nullptr && node_.store()->loaded();
  return loaded_;
}

std::string executor::loading_error() const {
  const storage::store* const store = node_.store();
  const auto [done, total] = store != nullptr ? store->progress() : storage::loading_progress();
  return "LOADING slotwise-server is loading its index: " +
         std::to_string(total == 0 ? 0 : 100 * done / total) + "% done";
}

attempt_result executor::attempt(request& asked, std::string& out) {
  asked.waiting = false;
  if (busy_) return refuse(asked, out, script_board::busy_error);
  bool held = faults_.stalled();
  if (!held && asked.has_keys && !role_.clear(asked.slot, now_)) {
    asked.on_replica =
        asked.readonly && !node_.cluster.owns(asked.slot) && writes_only_by_scripts(asked);
    const ruling ruled = role_.rule(asked, now_);
    if (ruled.what == ruling::kind::refuse) return refuse(asked, out, ruled.error);
    held = ruled.what == ruling::kind::hold;
  }
  // As of the last refresh, which is what the ruling went by.
  if (!held && !role_.loaded()) return refuse(asked, out, loading_error());
  if (held || holds(asked)) {
    if (node_.stopping()) return refuse(asked, out, stopping_error);
    give_back(asked.space);
    asked.began = {};
    return attempt_result::held;
  }
  if (asked.began == clock::time_point()) {
    asked.began = now_;
    const std::int64_t percent = faults_.error_percent();
    if (percent > 0 && static_cast<std::int64_t>(dice_() % 100) < percent) {
      return refuse(asked, out, fault_board::error_reply);
    }
  }
  if (!asked.space) asked.space = take_workspace();
  if (blocked_.due() && blocked_.must_wait(asked)) {
    blocked_.defer(asked);
    asked.waiting = true;
    return attempt_result::waiting;
  }
  const attempt_result result = run(asked, out);
  if (blocked_.due()) blocked_.serve();
  return result;
}

ruling executor::rule_keyless(const request& asked) {
  refresh();
  ruling ruled = role_.rule_keyless(asked, now_);
  if (ruled.what != ruling::kind::hold || !node_.stopping()) return ruled;
  return {ruling::kind::refuse, std::string(stopping_error)};
}

storage::outcome executor::call_handler(request& asked, std::string& out) {
  scope_.client_id = asked.client_id;
  scope_.slot = asked.has_keys ? std::optional(asked.slot) : std::nullopt;
  scope_.watches = asked.watches;
  scope_.queue = asked.queue.get();
  scope_.tracked = tracked_.engaged() ? &tracked_ : nullptr;
  if (scope_.tracked != nullptr) tracked_.begin_command(asked.tracker, asked.tracks_reads);
  scope_.time = &asked.space->time;
  scope_.command_began = asked.began;
  scope_.attempt_began = now_;
  scope_.on_replica = asked.on_replica;
  blocking_state* const wait = asked.wait.get();
  if (wait != nullptr) wait->keys = {};

  commands::reply_writer reply(out, asked.version);
  storage::transaction data(*data_, asked.slot, asked.space->loaded, wall_clock());
  commands::data_call call{asked.words, data, reply};
  call.max_reply_bytes = std::min(call.max_reply_bytes, node_.config.client_memory_bytes);
  call.wait = wait;
  call.scope = &scope_;
  asked.what->data->run(call);
  const bool ran_long = std::exchange(scope_.ran_long, false);
  if (scope_.moves_to || !scope_.refusal.empty()) return storage::outcome::again;
  // Pauses wait for the worker, but a lease runs out regardless.
  deposed_ = ran_long && asked.has_keys && asked.writes() &&
             !(node_.fence.open_at(clock::now()) && node_.cluster.owns(asked.slot));
  if (deposed_) return storage::outcome::again;

  const bool blocks = wait != nullptr && !wait->keys.empty();
  if (asked.pushes != nullptr && !data.incomplete()) {
    blocks ? asked.pushes->reply_postponed() : asked.pushes->reply_begun();
  }
  if (scope_.tracked != nullptr && !blocks && !data.incomplete()) {
    commands::note_reads(scope_, *asked.what, asked.words);
  }
  blocked_.ignore_changes(blocks);
  const storage::outcome result = data.commit();
  blocked_.ignore_changes(false);
  return result;
}

attempt_result executor::run(request& asked, std::string& out) {
  // Two transactions that each watch what the other writes must not both find their watches whole.
  std::unique_lock across_workers(node_.watches_across_workers, std::defer_lock);
  if (asked.queue != nullptr && asked.watches != nullptr &&
      asked.watches->reaches_beyond(scope_.worker) && !across_workers.try_lock()) {
    return attempt_result::held;
  }

  active_ = true;
  slot_counters& of_slot = counters_.of(asked.slot);
  __builtin_prefetch(&of_slot, 1);  // Seldom in the processor's cache.
  const std::size_t start = out.size();
  const storage::outcome result = call_handler(asked, out);
  if (scope_.tracked != nullptr) tracked_.end_command();
  scope_.end(result == storage::outcome::done, counters_);
  of_slot.cpu += read_clock() - scope_.attempt_began;

  if (result != storage::outcome::done) {
    out.resize(start);
    if (std::exchange(deposed_, false)) return attempt_result::held;
    const std::string refusal = std::exchange(scope_.refusal, {});
    if (const auto slot = std::exchange(scope_.moves_to, std::nullopt)) {
      give_back(asked.space);
      asked.slot = *slot;
      asked.has_keys = true;
      return attempt_result::moved;
    }
    asked.waiting = result == storage::outcome::again && refusal.empty();
    if (asked.waiting) return attempt_result::waiting;
    refuse(asked, out, refusal.empty() ? commands::error_for(result) : refusal);
  }
  give_back(asked.space);
  asked.ran = true;
  note_term(asked);
  asked.took = now_ - asked.began;
  asked.reply_bytes = out.size() - start;
  if (result == storage::outcome::done && replies_must_be_durable()) {
    asked.frame = data_->last_change(asked.slot);
  }
  of_slot.network_in_bytes += asked.received_bytes;
  of_slot.network_out_bytes += asked.reply_bytes;
  const bool blocks = result == storage::outcome::done && asked.wait && !asked.wait->keys.empty();
  return blocks ? attempt_result::blocked : attempt_result::answered;
}

attempt_result executor::refuse(request& asked, std::string& out, std::string_view error) {
  give_back(asked.space);
  const std::size_t start = out.size();
  commands::reply_writer reply(out, asked.version);
  asked.queue != nullptr ? reply.error(commands::exec_refusal(error)) : reply.error(error);
  asked.reply_bytes = out.size() - start;
  return attempt_result::answered;
}

void executor::prefetch(request& asked) {
  if (!node_.cluster.holds(asked.slot)) return;
  std::size_t keys_left = 64;  // A command with more overlaps its own reads.
  const auto load_for = [&](const commands::command& what,
                            std::span<const std::string_view> words) {
    if (what.data == nullptr || !what.data->reads_values || keys_left == 0) return;
    if (!asked.space) asked.space = take_workspace();
    commands::for_each_key(what, words, [&](std::string_view key) {
      data_->prefetch(asked.space->loaded, asked.slot, key);
      return --keys_left > 0;
    });
  };
  if (!asked.queue) return load_for(*asked.what, asked.words);
  for (const commands::queued_command& each : asked.queue->commands())
    load_for(*each.what, each.words);
}

std::unique_ptr<workspace> executor::take_workspace() {
  active_ = true;
  auto space = workspaces_.take();
  return space ? std::move(space) : std::make_unique<workspace>(*data_);
}

void executor::give_back(std::unique_ptr<workspace>& space) {
  if (!space) return;
  space->loaded.clear();
  space->time.clear();
  space->owner = nullptr;
  workspaces_.give(std::move(space));
}

}  // namespace slotwise::server
