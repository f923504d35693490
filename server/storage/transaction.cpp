// A transaction's reads, and the staging of its writes. Committing is in commit.cpp.
#include "server/storage/transaction.hpp"

#include <algorithm>
#include <cassert>

#include "server/storage/fetch.hpp"
#include "server/storage/partition_parts.hpp"

namespace slotwise::storage {
namespace {

// A failure outranks a miss, since loading would not help.
void worsen(outcome& verdict, outcome by) noexcept { verdict = std::max(verdict, by); }

indexed_key find_live(partition_parts& parts, hash_slot slot, record_id id, unix_ms now) {
  const indexed_key key = parts.index.find(slot, id);
  if (!key || key.expired(now)) return {};
  if (key.stored->used == 0) key.stored->used = 1;
  if (key.info.object != object_id::none) {
    parts.index.find_object(slot, key.info.object)->last_used = parts.log.position().segment;
  }
  return key;
}

std::optional<record> as_staged(const staged_record& staged, unix_ms now) {
  const key_info& info = staged.what.info;
  if (staged.what.deletes() || (info.expires_at != never && info.expires_at < now))
    return std::nullopt;
  return record{info, body::split(staged.body).value};
}

/// How many pages in an unbroken row on either side of `page` have been asked for, up to `most`.
std::size_t loaded_beside(holdings& set, object_id object, std::size_t page, std::size_t most) {
  const auto loaded = [&](std::size_t at) {
    return set.pins.find(id_of_page(object, static_cast<std::uint32_t>(at))) != nullptr;
  };
  std::size_t below = 0;
  while (below < std::min(page, most) && loaded(page - below - 1)) ++below;
  std::size_t above = 0;
  while (above < most && loaded(page + above + 1)) ++above;
  return std::max(below, above);
}

// Each of a transaction's many pops may find its page only once the one before has run. So that it
// need not start anew for every page, ever more of the pages around a miss are loaded with it:
// as many as the row that the miss continues, or as the `commands` that must run again are worth.
// So a few scattered reads of a huge value cost a few pages.
void read_around(holdings& set, hash_slot slot, object_id object, std::size_t page,
                 std::uint64_t commands) {
  constexpr unsigned plain_loads = 6;
  constexpr unsigned most_doublings = 11;
  if (set.loads < plain_loads) return;
  const std::size_t most = std::size_t{1} << std::min(set.loads - plain_loads, most_doublings);
  const std::size_t reach =
      std::clamp<std::size_t>(commands / 2, loaded_beside(set, object, page, most), most);
  const std::vector<page_entry>& pages = set.parts.index.find_object(slot, object)->pages;
  const std::size_t end = std::min(pages.size(), page + reach + 1);
  for (std::size_t at = page - std::min(page, reach); at < end; ++at) {
    if (set.body_bytes > max_transaction_bytes / 4) return;
    if (pages[at].body_bytes == 0) continue;
    fetch(set, id_of_page(object, static_cast<std::uint32_t>(at)), pages[at].where,
          pages[at].body_bytes, reading::in_passing);
  }
}

}  // namespace

transaction::transaction(partition& owner, hash_slot slot, working_set& loaded,
                         unix_ms now) noexcept
    : parts_(owner.parts()),
      loaded_(loaded),
      slot_(slot),
      now_(parts_.feed == nullptr ? now : std::max(now, parts_.expiry.floor())) {
  assert(parts_.batch.empty());
  loaded.held().slot = slot;
}

transaction::~transaction() { parts_.batch.clear(); }

std::uint64_t transaction::seed() noexcept {
  std::optional<std::uint64_t>& seed = loaded_.held().seed;
  if (!seed) seed = parts_.draw_random();
  return commands_ == 0 ? *seed : scramble(*seed + commands_);
}

std::optional<key_info> transaction::find(std::string_view key) {
  assert(parts_.index.owns(slot_));
  const record_id id = id_of_key(key, parts_.store.layout.secret);
  if (const staged_record* const staged = parts_.batch.find(id)) {
    const auto own = as_staged(*staged, now_);
    return own ? std::optional(own->info) : std::nullopt;
  }
  const indexed_key found = find_live(parts_, slot_, id, now_);
  return found ? std::optional(found.info) : std::nullopt;
}

std::optional<record> transaction::read(std::string_view key) {
  assert(parts_.index.owns(slot_));
  const record_id id = id_of_key(key, parts_.store.layout.secret);
  if (const staged_record* const staged = parts_.batch.find(id)) return as_staged(*staged, now_);
  const indexed_key found = find_live(parts_, slot_, id, now_);
  if (!found) return std::nullopt;

  if (found.info.object != object_id::none && !parts_.listeners.empty()) {
    parts_.batch.note_owner(found.info.object, key);
  }
  const location where = found.stored->where;
  auto [verdict, bytes] =
      fetch(loaded_.held(), id, where, found.stored->body_bytes, reading::for_a_client);
  if (verdict == outcome::done) {
    const body content = body::split(bytes);
    if (content.key == key) return record{found.info, content.value};
    verdict = outcome::unreadable;
    note_unreadable(parts_, where, " has another key");
  }
  worsen(verdict_, verdict);
  return std::nullopt;
}

std::uint64_t transaction::stored_bytes(std::string_view key) {
  const auto info = find(key);
  if (!info) return 0;
  const segment_format& format = parts_.store.layout.format;
  const record_id id = id_of_key(key, parts_.store.layout.secret);
  const staged_record* const own = parts_.batch.find(id);
  std::uint64_t bytes =
      own != nullptr ? format.cost(own->what) : parts_.index.cost_of(parts_.index.find(slot_, id));
  if (info->object == object_id::none) return bytes;

  if (const paged_object* const object = parts_.index.find_object(slot_, info->object)) {
    bytes += object->stored_bytes;
  }
  for (const staged_record& staged : parts_.batch.records()) {
    const entry& page = staged.what;
    if (page.kind != record_kind::page || object_id{page.id.high} != info->object) continue;
    bytes += format.cost(page);
    if (const page_entry* const old = parts_.index.find_page(slot_, page.id)) {
      bytes -= format.cost(page.encoded_bytes(), old->body_bytes);
    }
  }
  return bytes;
}

std::optional<std::string_view> transaction::read_page(object_id object, std::uint32_t page) {
  const record_id id = id_of_page(object, page);
  if (const staged_record* const staged = parts_.batch.find(id))
    return body::split(staged->body).value;
  const page_entry* const found = parts_.index.find_page(slot_, id);
  if (found == nullptr) {
    if (!incomplete()) fail_as_unreadable();  // After a miss, the command may be going by guesses.
    return std::nullopt;
  }
  const auto [verdict, bytes] =
      fetch(loaded_.held(), id, found->where, found->body_bytes, reading::for_a_client);
  if (verdict == outcome::done) return body::split(bytes).value;

  const bool first_miss = verdict == outcome::again && !incomplete() && !guessing_;
  if (first_miss && commands_ > 1) read_around(loaded_.held(), slot_, object, page, commands_);
  worsen(verdict_, verdict);
  return std::nullopt;
}

void transaction::put(std::string_view key, const key_info& info, std::string_view value) {
  assert(parts_.index.owns(slot_) && value.size() <= max_piece_bytes);
  const entry what{.slot = slot_, .id = id_of_key(key, parts_.store.layout.secret), .info = info};
  if (key.size() > max_key_bytes || !parts_.batch.stage(what, body{key, value})) {
    worsen(verdict_, outcome::too_large);
  }
}

void transaction::put_page(object_id object, std::uint32_t page, std::string_view bytes) {
  assert(object != object_id::none && bytes.size() <= max_piece_bytes);
  const entry what{.kind = record_kind::page, .slot = slot_, .id = id_of_page(object, page)};
  if (!parts_.batch.stage(what, body{{}, bytes})) worsen(verdict_, outcome::too_large);
}

bool transaction::erase(std::string_view key) {
  const record_id id = id_of_key(key, parts_.store.layout.secret);
  const staged_record* const staged = parts_.batch.find(id);
  const indexed_key stored = parts_.index.find(slot_, id);
  const bool was_there =
      staged ? as_staged(*staged, now_).has_value() : stored && !stored.expired(now_);
  if (stored) {
    const entry deletion = parts_.tombstone_for(slot_, *stored.stored);
    const bool name_is_wanted = parts_.feed != nullptr || !parts_.listeners.empty();
    parts_.batch.stage(deletion, name_is_wanted ? key : std::string_view());
  } else if (staged != nullptr) {
    parts_.batch.stage(tombstone(slot_, id, generation::none));
  }
  return was_there;
}

object_id transaction::create_object() {
  // Objects keep their ids on other stores. They get there with their whole slot, so an id that
  // names the slot and is new to it is new everywhere.
  for (;;) {
    const object_id drawn{parts_.draw_random() / slot_count * slot_count + to_index(slot_)};
    if (drawn != object_id::none && parts_.index.find_object(slot_, drawn) == nullptr) return drawn;
  }
}

void transaction::next_command() {
  ++commands_;
  parts_.batch.compact();
}

bool transaction::go_on_guessing() noexcept {
  if (verdict_ != outcome::again) return verdict_ == outcome::done;
  parts_.batch.clear();
  verdict_ = outcome::done;
  guessing_ = true;
  return true;
}

void transaction::visit_stored(const key_entry& key, const key_visitor& visit) {
  const auto [verdict, bytes] =
      fetch(loaded_.held(), key.id(), key.where, key.body_bytes, reading::in_passing);
  if (verdict != outcome::done && bytes.empty()) return worsen(verdict_, verdict);
  // The digest vouches for the key of a damaged record, and its owner needs the name to mend it.
  // One that has lost its key is passed over, or no scan could ever get beyond it.
  const std::string_view name = body::split(bytes).key;
  if (verdict == outcome::done || id_of_key(name, parts_.store.layout.secret) == key.id()) {
    visit(name, static_cast<value_type>(key.type));
  }
}

}  // namespace slotwise::storage
