// What a store should hold, and what a crash may take from it.
#include "server/storage/store_model.hpp"

#include <algorithm>
#include <ranges>

#include <slotwise/proto/text.hpp>

#include "server/storage/running_store.hpp"

namespace slotwise::test {
namespace {

std::optional<key_state> look_up(const key_states& keys, const std::string& key) {
  const auto found = keys.find(key);
  return found == keys.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::string describe(const std::optional<key_state>& state) {
  if (!state) return "nothing";
  const auto shown = [](fingerprint bytes) {
    return std::to_string(bytes.size) + " bytes #" + std::to_string(bytes.hash % 100'000);
  };
  std::string text = shown(state->value);
  if (state->expires_at != storage::never) text += " until " + std::to_string(state->expires_at);
  for (const fingerprint page : state->pages) text += " + " + shown(page);
  return text;
}

std::optional<key_state> store_model::unless_expired(std::optional<key_state> state) const {
  if (state && state->expires_at != storage::never && clock_ > state->expires_at) state.reset();
  return state;
}

std::size_t store_model::worker_of(const std::string& key) const {
  return storage::worker_of(slot_of(key), at_risk_.size());
}

std::optional<key_state> store_model::find(const std::string& key) const {
  return unless_expired(look_up(keys_, key));
}

key_states store_model::live() const {
  key_states all = keys_;
  std::erase_if(all, [&](const auto& each) { return !unless_expired(each.second); });
  return all;
}

key_states store_model::live(std::size_t worker) const {
  key_states share = live();
  std::erase_if(share, [&](const auto& each) { return worker_of(each.first) != worker; });
  return share;
}

bool store_model::present_since(const std::string& key, std::uint64_t version) const {
  const auto created = created_.find(key);
  return find(key) && (created == created_.end() || created->second <= version);
}

void store_model::commit(std::size_t worker, storage::frame_number frame,
                         const key_changes& changes) {
  step& next = at_risk_.at(worker).emplace_back(step{.frame = frame});
  ++version_;
  for (const auto& [key, state] : changes) {
    if (!(next.undo[key] = find(key))) created_[key] = version_;
    if (state) {
      keys_[key] = *state;
    } else {
      keys_.erase(key);
    }
  }
}

void store_model::evict(std::size_t worker, storage::frame_number last,
                        const key_changes& changes) {
  commit(worker, last, changes);
  at_risk_[worker].back().atomic = false;
}

void store_model::mark_durable(std::size_t worker, storage::frame_number frame) {
  std::deque<step>& steps = at_risk_.at(worker);
  while (!steps.empty() && steps.front().frame <= frame) steps.pop_front();
}

void store_model::mark_all_durable() {
  for (std::deque<step>& steps : at_risk_) steps.clear();
}

// Undoes commits, newest first, until nothing differs.
std::uint64_t store_model::match(std::size_t worker, const key_states& found) const {
  key_changes differing;  // What the model has for each such key.
  const auto compare = [&](const std::string& key, const std::optional<key_state>& expected) {
    if (unless_expired(expected) == unless_expired(look_up(found, key))) {
      differing.erase(key);
    } else {
      differing[key] = expected;
    }
  };
  for (const key_states* side : {&keys_, &found}) {
    for (const auto& each : *side) {
      if (worker_of(each.first) == worker) compare(each.first, find(each.first));
    }
  }

  key_changes closest = differing;
  std::uint64_t lost = 0;
  const std::deque<step>& steps = at_risk_[worker];
  for (auto undone = steps.rbegin(); undone != steps.rend() && !differing.empty(); ++undone) {
    if (!undone->atomic) {
      const auto explained = [&](const auto& each) {
        const auto before = undone->undo.find(each.first);
        return before != undone->undo.end() && before->second == look_up(found, each.first);
      };
      if (std::ranges::all_of(differing, explained)) return lost;
    }
    for (const auto& [key, before] : undone->undo) compare(key, before);
    if (differing.size() < closest.size()) closest = differing;
    ++lost;
  }
  if (differing.empty()) return lost;

  const auto& [key, expected] = *closest.begin();
  throw broken_promise("worker " + std::to_string(worker) + " recovered none of its last " +
                       std::to_string(steps.size() + 1) + " states; the closest differs in " +
                       std::to_string(closest.size()) + " keys, and has " + describe(expected) +
                       " for " + proto::printable(key, 40) + ", not " +
                       describe(look_up(found, key)));
}

std::uint64_t store_model::recover(key_states found, std::size_t workers) {
  std::uint64_t lost = 0;
  for (std::size_t worker = 0; worker < at_risk_.size(); ++worker) lost += match(worker, found);
  keys_ = std::move(found);
  at_risk_.assign(workers, {});
  return lost;
}

}  // namespace slotwise::test
