// A random transaction that checks all that it reads against the model.
#include "server/storage/random_command.hpp"

#include <slotwise/proto/text.hpp>

#include "server/storage/running_store.hpp"

namespace slotwise::test {
namespace {

using storage::object_id;

constexpr std::size_t max_pages = 16;

std::string root_of(std::size_t pages, std::string_view rest) {
  return static_cast<char>(pages) + std::string(rest.substr(0, 50));
}

}  // namespace

std::optional<key_state> read_whole(storage::transaction& reading, const std::string& key) {
  const auto found = reading.read(key);
  if (!found) return std::nullopt;
  key_state state{found->info.type, found->info.expires_at, fingerprint(found->value), {}};
  if (found->info.object != object_id::none) {
    for (int page = 0; page < found->value.at(0); ++page) {
      state.pages.emplace_back(reading.read_page(found->info.object, page).value_or(""));
    }
  }
  return reading.incomplete() ? std::nullopt : std::optional(std::move(state));
}

random_command::random_command(dice& random, const command_mix& mix, storage::unix_ms now) {
  const auto& keys = mix.keys[random.below(mix.keys.size())];
  slot_ = slot_of(keys.front());
  const auto any_key = [&] {
    // Some keys are hot, so that segments age unevenly.
    return keys[random.below(random.one_in(2) ? keys.size() : 1 + keys.size() / 8)];
  };
  const auto chance = [&](std::uint64_t percent) { return random.below(100) < percent; };
  const auto any_action = [&] {
    if (chance(15)) return action::read;
    if (chance(mix.erasing_percent)) return action::erase;
    if (chance(mix.paged_percent)) return random.one_in(3) ? action::put_object : action::put_page;
    if (chance(10)) return random.one_in(2) ? action::rename : action::expire;
    return action::put;
  };

  steps_.resize(random.one_in(5) ? random.between(2, 8) : 1);
  for (step& next : steps_) {
    next.what = any_action();
    next.key = any_key();
    next.other_key = any_key();
    next.choice = random.any();
    if (random.one_in(4)) next.info.type = storage::value_type::hash;
    if (chance(mix.expiring_percent)) {
      next.info.expires_at = now + static_cast<int>(random.below(random.one_in(2) ? 300 : 5000));
    }
    const std::size_t most = random.one_in(40) ? mix.piece_bytes : mix.value_bytes;
    next.value = random.bytes(random.between(0, most));
    if (next.what != action::put_object) continue;
    const bool spans_segments = random.one_in(4);
    next.pages.resize(random.between(1, spans_segments ? max_pages : 3));
    for (std::string& page : next.pages) {
      page = random.bytes(random.between(0, spans_segments ? mix.piece_bytes : mix.value_bytes));
    }
  }
}

void random_command::run(storage::transaction& changes, const store_model& model) {
  changes_ = &changes;
  model_ = &model;
  changed_.clear();
  written_bytes_ = 0;
  for (const step& next : steps_) {
    switch (next.what) {
      case action::read: check(next.key, read_whole(changes, next.key)); break;
      case action::put: put(next.key, next.info, next.value, {}); break;
      case action::erase: erase(next.key); break;
      case action::put_object: put_object(next); break;
      default: rewrite(next);
    }
    if (changes.incomplete()) return;
  }
}

std::optional<key_state> random_command::expected(const std::string& key) const {
  const auto own = changed_.find(key);
  if (own == changed_.end()) return model_->find(key);
  const std::optional<key_state>& state = own->second;
  const bool expired =
      state && state->expires_at != storage::never && state->expires_at < changes_->now();
  return expired ? std::nullopt : state;
}

void random_command::check(const std::string& key, const std::optional<key_state>& found) const {
  if (changes_->incomplete() || found == expected(key)) return;
  throw broken_promise("read " + describe(found) + " for " + proto::printable(key, 40) + ", not " +
                       describe(expected(key)));
}

void random_command::put(const std::string& key, const storage::key_info& info,
                         std::string_view value, std::vector<fingerprint> pages) {
  changes_->put(key, info, value);
  changed_[key] = {info.type, info.expires_at, fingerprint(value), std::move(pages)};
  written_bytes_ += key.size() + value.size();
}

void random_command::put_page(object_id object, std::size_t page, std::string_view bytes) {
  changes_->put_page(object, static_cast<std::uint32_t>(page), bytes);
  written_bytes_ += 1 + bytes.size();
}

void random_command::erase(const std::string& key) {
  const bool present = expected(key).has_value();
  if (changes_->erase(key) != present) {
    throw broken_promise("erase is wrong about " + proto::printable(key, 40));
  }
  if (present) changed_[key] = std::nullopt;
}

void random_command::put_object(const step& next) {
  storage::key_info info = next.info;
  info.object = changes_->create_object();
  std::vector<fingerprint> pages;
  const auto put_root = [&] { put(next.key, info, root_of(next.pages.size(), next.value), pages); };
  for (const std::string& page : next.pages) pages.emplace_back(page);
  const bool root_first = next.choice % 2 == 0;
  if (root_first) put_root();
  for (std::size_t page = 0; page < pages.size(); ++page) {
    put_page(info.object, page, next.pages[page]);
  }
  if (!root_first) put_root();
}

void random_command::rewrite(const step& next) {
  const auto found = changes_->read(next.key);
  std::optional<key_state> state = expected(next.key);
  if (!found || !state) return check(next.key, read_whole(*changes_, next.key));
  storage::key_info info = found->info;
  check(next.key, key_state{info.type, info.expires_at, fingerprint(found->value), state->pages});

  if (next.what == action::expire) {
    info.expires_at = next.info.expires_at;
    put(next.key, info, found->value, state->pages);
  } else if (next.what == action::rename) {
    if (next.other_key == next.key) return;
    const bool erase_first = next.choice % 2 == 0;
    if (erase_first) erase(next.key);
    put(next.other_key, info, found->value, state->pages);
    if (!erase_first) erase(next.key);
  } else if (!state->pages.empty()) {
    const std::size_t page = next.choice % std::min(state->pages.size() + 1, max_pages);
    put_page(info.object, page, next.value);
    if (page < state->pages.size()) {
      state->pages[page] = fingerprint(next.value);
      changed_[next.key] = state;
    } else {
      state->pages.emplace_back(next.value);
      put(next.key, info, root_of(state->pages.size(), next.value), state->pages);
    }
  }
}

}  // namespace slotwise::test
