// Keeping blocked commands in line, and serving them.
#include "server/net/blocked_commands.hpp"

#include "server/commands/command_notes.hpp"
#include "server/net/executor.hpp"

namespace slotwise::server {
namespace {

// A slot can change hands without a word to its worker.
constexpr std::chrono::milliseconds role_check_interval{50};

storage::value_type awaited_type(const commands::command& what) {
  static const std::vector<storage::value_type> by_index = [] {
    std::vector<storage::value_type> types;
    for (const commands::command& each : commands::all_commands()) {
      const commands::command_traits traits = commands::note_on(each.info.name).traits;
      types.push_back(storage::value_type::list);
      if ((traits & commands::trait::stream) != 0) types.back() = storage::value_type::stream;
      if ((traits & commands::trait::sorted_set) != 0) {
        types.back() = storage::value_type::sorted_set;
      }
    }
    return types;
  }();
  return by_index[what.index];
}

}  // namespace

void blocked_commands::add(request& asked, std::string& out, storage::waiter& then) {
  blocking_state& wait = *asked.wait;
  waiting_command& waiter = by_client_[asked.client_id];
  waiter = {.asked = &asked, .out = &out, .then = &then, .ticket = ++tickets_};
  waiter.type = awaited_type(*asked.what);
  waiter.needs_key = waiter.type == storage::value_type::stream && asked.writes();
  if (wait.timeout.count() > 0 && wait.timeout < std::chrono::years(100)) {
    waiter.deadline = runner_.now() + wait.timeout;
    deadlines_.emplace(*waiter.deadline, asked.client_id);
  }
  for (const std::string_view name : wait.keys) {
    const storage::record_id id = storage::id_of(*runner_.data(), name);
    awaited_key& key = keys_[id];
    if (!key.by_ticket.emplace(waiter.ticket, &waiter).second) continue;
    key.slot = asked.slot;
    waiter.keys.push_back(id);
    if (key.by_ticket.size() == 1) ++node_.blocking_keys;
    if (waiter.needs_key && key.needed_by++ == 0) ++node_.keys_blocking_groups;
  }
  storage::start_listening(*runner_.data(), *this);
  wait.woken = true;
  wait.blocked = true;
  ++node_.blocked_clients;
  if (wait.hung_up) finish(waiter);
}

bool blocked_commands::unblock(std::uint64_t client_id, unblock_reason why) {
  const auto found = by_client_.find(client_id);
  if (found == by_client_.end()) return false;
  why == unblock_reason::error ? fail(found->second, unblocked_error) : finish(found->second);
  return true;
}

void blocked_commands::key_changed(const storage::key_change& change) {
  const auto found = keys_.find(change.id);
  if (found == keys_.end() || ignoring_) return;
  if (!change.erased || found->second.needed_by > 0) note_ready(change.id, found->second);
}

void blocked_commands::slots_emptied(const storage::emptied_slots& slots) {
  for (auto& [id, key] : keys_) {
    if (key.needed_by > 0 && slots.contains(key.slot)) note_ready(id, key);
  }
}

void blocked_commands::note_ready(storage::record_id id, awaited_key& key) {
  service& slot = services_.try_emplace(key.slot, *this).first->second;
  runnable_ = true;
  if (!std::exchange(key.ready, true)) {
    slot.ready.push_back(id);
  } else if (!serving_ && slot.ready.front() == id) {
    slot.tried = 0;  // Those who found nothing may find something now.
  }
}

bool blocked_commands::must_wait(const request& asked) const {
  const auto found = services_.find(asked.slot);
  if (found == services_.end() || !asked.has_keys || serving_) return false;
  return asked.writes() || found->second.state != service::stage::held;
}

void blocked_commands::defer(const request& asked) {
  services_.at(asked.slot).deferred.push_back(asked.space.get());
}

void blocked_commands::service::resume() {
  state = stage::runnable;
  blocked_commands& owner = all;  // Serving may end this object.
  owner.runnable_ = true;
  owner.runner_.refresh();
  owner.serve();
}

void blocked_commands::serve() {
  if (serving_ || !runnable_) return;
  serving_ = true;
  for (auto at = services_.begin(); at != services_.end();) {
    service& slot = at->second;
    if (slot.state == service::stage::runnable) serve(slot);
    if (!slot.ready.empty()) {
      ++at;
      continue;
    }
    released_.insert(released_.end(), slot.deferred.begin(), slot.deferred.end());
    at = services_.erase(at);
  }
  serving_ = runnable_ = false;
}

void blocked_commands::serve(service& slot) {
  std::string reply;
  while (!slot.ready.empty()) {
    waiting_command* const next = next_in_line(slot);
    if (slot.current != nullptr && slot.current != next) {
      runner_.give_back(slot.current->asked->space);
    }
    slot.current = nullptr;
    if (next == nullptr) {
      if (const auto key = keys_.find(slot.ready.front()); key != keys_.end()) {
        key->second.ready = false;
      }
      slot.ready.pop_front();
      slot.tried = 0;
      continue;
    }
    request& asked = *next->asked;
    if (asked.wait->hung_up) {
      finish(*next);
      continue;
    }
    if (!asked.space) asked.began = {};  // Time spent blocked is not the command's.
    reply.clear();
    const attempt_result result = runner_.attempt(asked, reply);
    if (result == attempt_result::waiting || result == attempt_result::held) {
      if (asked.space) asked.space->owner = &slot;
      slot.state = asked.space ? service::stage::waiting : service::stage::held;
      slot.current = next;
      return;
    }
    slot.tried = next->ticket;
    next->out->swap(reply);
    if (result == attempt_result::answered) finish(*next);
  }
}

// Once a list has been emptied, the rest of its line is not looked at.
blocked_commands::waiting_command* blocked_commands::next_in_line(const service& slot) {
  const auto found = keys_.find(slot.ready.front());
  if (found == keys_.end()) return nullptr;
  const awaited_key& key = found->second;
  const auto type = storage::type_of(*runner_.data(), key.slot, found->first, runner_.wall_clock());
  if (!type && key.needed_by == 0) return nullptr;
  for (auto at = key.by_ticket.upper_bound(slot.tried); at != key.by_ticket.end(); ++at) {
    if (at->second->type == type || at->second->needs_key) return at->second;
  }
  return nullptr;
}

bool blocked_commands::poll() {
  if (runnable_) {
    runner_.refresh();
    serve();
  }
  if (released_.empty()) return false;
  for (workspace* const space : std::exchange(released_, {})) space->resume();
  return true;
}

void blocked_commands::tick() {
  while (!deadlines_.empty() && deadlines_.begin()->first <= runner_.now()) {
    finish(by_client_.at(deadlines_.begin()->second));
  }
  for (auto& [number, slot] : services_) {
    if (slot.state != service::stage::held) continue;
    slot.state = service::stage::runnable;
    runnable_ = true;
  }
  if (node_.stopping() || runner_.now() - role_heeded_at_ >= role_check_interval) heed_role();
  serve();
}

void blocked_commands::heed_role() {
  const time_point now = role_heeded_at_ = runner_.now();
  for (auto at = by_client_.begin(); at != by_client_.end();) {
    waiting_command& waiter = (at++)->second;
    if (node_.stopping()) {
      fail(waiter, stopping_error);
    } else if (!runner_.role().clear(waiter.asked->slot, now)) {
      const ruling ruled = runner_.role().rule(*waiter.asked, now);
      if (ruled.what == ruling::kind::refuse) fail(waiter, ruled.error);
    }
  }
}

void blocked_commands::fail(waiting_command& waiter, std::string_view error) {
  waiter.out->clear();
  commands::reply_writer(*waiter.out, waiter.asked->version).error(error);
  finish(waiter);
}

void blocked_commands::finish(waiting_command& waiter) {
  request& asked = *waiter.asked;
  const auto slot = services_.find(asked.slot);
  if (slot != services_.end() && slot->second.current == &waiter) {
    slot->second.current = nullptr;
    slot->second.state = service::stage::runnable;
    runnable_ = true;
  }
  runner_.give_back(asked.space);
  asked.waiting = false;
  asked.reply_bytes = waiter.out->size();
  asked.began = runner_.now() - asked.took;
  asked.wait->blocked = false;
  --node_.blocked_clients;

  forget_keys(waiter);
  if (waiter.deadline) deadlines_.erase({*waiter.deadline, asked.client_id});
  storage::waiter& then = *waiter.then;
  by_client_.erase(asked.client_id);
  if (by_client_.empty()) storage::stop_listening(*runner_.data(), *this);
  then.resume();
}

void blocked_commands::forget_keys(const waiting_command& waiter) {
  for (const storage::record_id id : waiter.keys) {
    awaited_key& key = keys_.at(id);
    key.by_ticket.erase(waiter.ticket);
    if (waiter.needs_key && --key.needed_by == 0) --node_.keys_blocking_groups;
    if (!key.by_ticket.empty()) continue;
    keys_.erase(id);
    --node_.blocking_keys;
  }
}

}  // namespace slotwise::server
