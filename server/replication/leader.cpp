// Makes its term durable, and then keeps the gate, the feed and the moves as ordered.
#include "server/replication/leader.hpp"

#include <algorithm>

namespace slotwise::replication {
namespace {

template <class Move, class Order>
void drop_unordered(std::map<move_id, Move>& moves, const std::vector<Order>& ordered) {
  std::erase_if(moves, [&](const auto& each) {
    return std::ranges::find(ordered, each.first, &Order::id) == ordered.end();
  });
}

template <class Move>
void fail_unfinished(std::map<move_id, Move>& moves, const std::string& why) {
  for (auto& [id, move] : moves) {
    if (move.status().state != move_state::handed_over) move.fail(why);
  }
}

}  // namespace

leader::leader(context& shared, orders first)
    : shared_(shared), orders_(std::move(first)), followers_(shared) {
  followers_.obey(orders_);
  if (orders_.what == duty::lend) {
    phase_ = phase::active;
  } else if (shared.books.copy == copy_state::filling) {
    shared.options.warn("told to lead with half a copy, which is of no use: starting empty");
    voiding_ = shared.workers.void_slots(shared.workers.new_lane(), ~slot_mask());
  }
}

bool leader::obey(const orders& next) {
  if (next.what != orders_.what || next.in_term != orders_.in_term) return false;
  orders_ = next;
  followers_.obey(orders_);
  if (leads()) carry_out();
  return true;
}

bool leader::needs_feed() const noexcept {
  return !orders_.peers.empty() || !orders_.exports.empty() || !orders_.imports.empty();
}

void leader::prepare() {
  ledger& books = shared_.books;
  if (shared_.store.failure()) {
    phase_ = phase::unable;
  } else if (phase_ == phase::voiding && voiding_.done()) {
    feeding_ = needs_feed();
    shared_.workers.set_feed(feeding_);
    books.begin_history(orders_.in_term, feeding_);
    start_ = books.at();
    shared_.notices.set_leading_term(orders_.in_term);
    note_ = books.save();
    phase_ = phase::noting;
  } else if (phase_ == phase::noting && books.saved(note_)) {
    phase_ = phase::announced;
    shared_.options.inform("leading in term " + std::to_string(to_number(start_.in_term)) +
                           " from offset " + std::to_string(start_.offset));
    shared_.events.wake_by(shared_.now());
  }
}

void leader::carry_out() {
  drop_unordered(exports_, orders_.exports);
  drop_unordered(imports_, orders_.imports);
  set_feed();
  protect_slots();
  set_gate();
  order_moves();
  delete_discarded_keys();
}

void leader::set_feed() {
  if (std::exchange(feeding_, needs_feed()) == needs_feed()) return;
  shared_.workers.set_feed(feeding_);
  if (!feeding_) shared_.books.begin_history(orders_.in_term, false);
}

void leader::protect_slots() {
  slot_mask paused;
  for (const export_order& order : orders_.exports) {
    if (order.paused) paused |= mask_of(order.slots);
  }
  pause(paused);

  slot_mask kept = orders_.writes_paused ? ~slot_mask() : paused;
  for (const import_order& order : orders_.imports) kept |= mask_of(order.slots);
  if (std::exchange(unevictable_, kept) != kept) shared_.workers.keep_from_eviction(kept);
}

void leader::pause(const slot_mask& slots) {
  if (std::exchange(paused_, slots) == slots) return;
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    shared_.door.set_paused(static_cast<hash_slot>(slot), slots[slot]);
  }
}

void leader::set_gate() {
  shared_.allow({.leading = true,
                 .writes_paused = orders_.writes_paused,
                 .slots_paused = paused_.any(),
                 .handing_over = std::ranges::any_of(
                     imports_, [](const auto& each) { return each.second.sealed(); })});
}

void leader::order_moves() {
  for (const export_order& order : orders_.exports) {
    exports_.try_emplace(order.id, shared_, order).first->second.obey(order);
  }
  for (const import_order& order : orders_.imports) {
    imports_.try_emplace(order.id, shared_, followers_, order);
  }
  if (!orders_.writes_paused) return;
  fail_unfinished(exports_, "the source's writes were paused");
  fail_unfinished(imports_, "the target's writes were paused");
}

void leader::delete_discarded_keys() {
  slot_mask doomed;
  if (orders_.discarded && !orders_.writes_paused) {
    doomed = mask_of(*orders_.discarded);
    for (const export_order& order : orders_.exports) doomed &= ~mask_of(order.slots);
    for (const import_order& order : orders_.imports) doomed &= ~mask_of(order.slots);
  }
  if (std::exchange(being_discarded_, doomed) == doomed) return;
  discarding_ = {};
  if (doomed.any()) discarding_ = shared_.workers.void_slots(shared_.workers.new_lane(), doomed);
}

void leader::warn_of_stray_keys() {
  if (!orders_.discarded) return;
  slot_mask stray = ~(mask_of(orders_.slots) | mask_of(*orders_.discarded));
  for (const import_order& order : orders_.imports) stray &= ~mask_of(order.slots);
  counting_strays_ = shared_.workers.visit([stray, warn = shared_.options.warn,
                                            workers = shared_.workers.size()](station& there) {
    std::uint64_t keys = 0;
    for (std::size_t slot = there.worker(); slot < slot_count; slot += workers) {
      if (stray[slot]) keys += there.data().usage(static_cast<hash_slot>(slot)).keys;
    }
    if (keys == 0) return;
    warn("keeping " + std::to_string(keys) +
         " key(s) of slots that are not this shard's. If etcd was restored from before a slot "
         "move, this is their only copy: restore a later snapshot, and move no slots until then");
  });
}

// Gives the floor that holds for all of this node's keys.
storage::unix_ms leader::limit_expiry() {
  std::optional<storage::unix_ms> limit;
  for (const auto& [id, move] : imports_) {
    if (const auto floor = move.floor()) limit = std::min(*floor, limit.value_or(*floor));
  }
  if (orders_.writes_paused) limit = storage::never;
  if (std::exchange(expiry_limit_, limit) != limit) shared_.workers.limit_expiry(limit);
  return std::min(shared_.floor, limit.value_or(shared_.floor));
}

void leader::step() {
  if (phase_ == phase::announced) {
    phase_ = phase::active;
    shared_.fresh.forget();
    carry_out();
    warn_of_stray_keys();
  }
  if (!settled()) prepare();
  followers_.receive();
  storage::unix_ms floor = storage::never;
  if (leads()) {
    for (auto& [id, move] : imports_) move.step();
    set_gate();
    floor = limit_expiry();
    // Slots that leave are this node's own, whatever limits those that arrive.
    for (auto& [id, move] : exports_) move.step(shared_.floor);
  }
  followers_.send(floor);
}

void leader::admit(std::unique_ptr<peer_link> link, const follow_request& asked) {
  if (phase_ != phase::active || retiring_) return link->refuse("it does not lead", true);
  followers_.admit(std::move(link), asked);
}

void leader::admit(std::unique_ptr<peer_link> link, const move_request& asked) {
  const auto ordered = imports_.find(asked.id);
  if (ordered == imports_.end()) return link->refuse("it has no order for this move", true);
  if ((ordered->second.slots() & mask_of(orders_.slots)).any()) {
    return link->refuse("it owns some of these slots already");
  }
  ordered->second.admit(std::move(link), asked);
  limit_expiry();
}

bool leader::retire() {
  if (!retiring_) {
    voiding_ = {};
    discarding_ = {};
    counting_strays_ = {};
    exports_.clear();
    imports_.clear();
    followers_.obey({});
    shared_.allow({});
    pause({});
    shared_.workers.keep_from_eviction(~slot_mask());
    shared_.workers.limit_expiry(storage::never);
    retiring_ = shared_.workers.fence();
  }
  return retiring_.done();
}

void leader::describe(report& into) const {
  followers_.describe(into);
  for (const auto& [id, move] : exports_) into.brief.exports.push_back(move.status());
  for (const auto& [id, move] : imports_) into.brief.imports.push_back(move.status());
  into.full.exports = into.brief.exports;
  into.full.imports = into.brief.imports;
  into.offsets_matter = orders_.writes_paused;
  if ((leads() || phase_ == phase::announced) && !retiring_) into.leads_from = start_;
}

}  // namespace slotwise::replication
