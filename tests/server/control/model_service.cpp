// Streams, full syncs, promises and slot copies, in the model.
#include "server/control/model_service.hpp"

#include <algorithm>

namespace slotwise::test {
namespace {

using replication::copy_state;
using replication::duty;
using replication::move_state;

constexpr std::chrono::milliseconds link_timeout{1000};
constexpr std::chrono::seconds max_lag{10};
constexpr std::uint64_t pieces_of_a_move = 3;

/// Whether `theirs` is `mine` and more.
bool continues(const model_data& theirs, const model_data& mine) {
  const std::size_t common = mine.lineage.size();
  if (common == 0 || common > theirs.lineage.size()) return false;
  const std::uint64_t end =
      common < theirs.lineage.size() ? theirs.lineage[common].second : theirs.at.offset;
  return mine.lineage.back() == theirs.lineage[common - 1] && mine.at.offset <= end;
}

}  // namespace

bool has_sample(const std::vector<slot_range>& slots, std::size_t sample) {
  const hash_slot slot = sample_slot(sample);
  for (const slot_range range : slots) {
    if (range.first <= slot && slot <= range.last) return true;
  }
  return false;
}

model_service::model_service(node_id self, model_disk& disk, hooks world, time_point now)
    : self_(std::move(self)),
      disk_(disk),
      world_(std::move(world)),
      now_(disk),
      promised_at_(now) {}

void model_service::close() { disk_ = now_; }

void model_service::crash() {
  if (disk_.copy != copy_state::exact) return;
  disk_.copy = copy_state::ragged;
  // Some of what came after its position.
  if (now_.copy == copy_state::exact && now_.data.lineage == disk_.data.lineage) {
    const std::size_t sample = world_.random() % sample_count;
    if (now_.data.samples[sample]) disk_.data.samples[sample] = now_.data.samples[sample];
  }
}

void model_service::hang_up(const node_id& peer) {
  if (orders_.source.id == peer) heard_at_ = {};
  if (const auto found = links_.find(peer.text); found != links_.end()) found->second.heard_at = {};
}

void model_service::set_sample(std::size_t sample, std::shared_ptr<const write_list> list) {
  if (now_.data.samples[sample] != list) ++now_.data.at.offset;
  now_.data.samples[sample] = std::move(list);
}

void model_service::obey(const replication::orders& next, time_point now) {
  const bool new_role = next.what != orders_.what || next.in_term != orders_.in_term;
  orders_ = next;
  if (new_role) {
    heard_at_ = {};
    links_.clear();
    unconfirmed_.clear();
  }
  const auto ended = [](const auto& list) {
    return [&list](const auto& entry) {
      return std::ranges::none_of(list, [&](const auto& order) { return order.id == entry.first; });
    };
  };
  std::erase_if(exports_, ended(next.exports));
  std::erase_if(imports_, ended(next.imports));
  if (!leads()) return;
  if (new_role) {
    now_.copy = copy_state::exact;
    now_.data.at.in_term = next.in_term;
    now_.data.lineage.emplace_back(world_.random(), now_.data.at.offset);
    disk_ = now_;
  }
  for (const auto& order : next.imports) imports_[order.id].status.id = order.id;
  for (const auto& order : next.exports) {
    replication::move_status& move = exports_[order.id].status;
    move.id = order.id;
    if (next.writes_paused && move.state != move_state::handed_over) {
      move.state = move_state::failed;
    }
  }
  for (std::size_t sample = 0; sample < sample_count && next.discarded; ++sample) {
    const auto arrives = [&](const auto& order) { return has_sample(order.slots, sample); };
    if (has_sample(*next.discarded, sample) && std::ranges::none_of(next.imports, arrives)) {
      set_sample(sample, nullptr);
    }
  }
  speak(now);
}

void model_service::tick(time_point now) {
  if (!failed_) disk_ = now_;
  if (leads()) speak(now);
}

bool model_service::takes_writes(std::size_t sample) const {
  if (!leads() || orders_.writes_paused) return false;
  for (const auto& order : orders_.exports) {
    if (order.paused && has_sample(order.slots, sample)) return false;
  }
  return true;
}

void model_service::write(std::size_t sample, std::uint32_t id, time_point now) {
  set_sample(sample, std::make_shared<write_list>(write_list{id, now_.data.samples[sample]}));
  unconfirmed_[now_.data.at.offset] = id;
  speak(now);
}

void model_service::speak(time_point now) {
  const auto state = std::make_shared<const model_data>(now_.data);
  for (const node_id& peer : orders_.peers) {
    world_.send(peer, [from = self_, in = orders_.in_term, state, now](auto& to, time_point then) {
      to.on_stream(from, in, *state, now, then);
    });
  }
  for (const auto& order : orders_.exports) {
    if (exports_[order.id].status.state == move_state::failed) continue;
    world_.send(order.target.id, [from = self_, order, state](auto& to, time_point then) {
      to.on_slots(from, order, *state, then);
    });
  }
}

void model_service::on_stream(const node_id& from, replication::term in_term,
                              const model_data& theirs, time_point asked_at, time_point now) {
  if (orders_.what != duty::follow || orders_.source.id != from || orders_.in_term != in_term) {
    return;
  }
  if (failed_) return;
  if (now_.copy == copy_state::exact && continues(theirs, now_.data)) {
    now_.data = theirs;
  } else if (now_.copy != copy_state::filling || now - heard_at_ > link_timeout) {
    disk_ = now_ = {.copy = copy_state::filling};
    pieces_left_ = 1 + static_cast<int>(world_.random() % 12);
  } else if (--pieces_left_ == 0) {
    disk_ = now_ = {theirs, copy_state::exact};
  }
  heard_at_ = synced_at_ = promised_at_ = now;
  const link answer{.promise_asked_at = asked_at,
                    .in_sync = now_.copy == copy_state::exact,
                    .offset = now_.data.at.offset,
                    .durable = disk_.data.at.offset};
  world_.send(from, [me = self_, in_term, answer](model_service& to, time_point then) {
    link heard = answer;
    heard.heard_at = then;
    to.on_answer(me, in_term, heard);
  });
}

void model_service::on_answer(const node_id& from, replication::term in_term, link answer) {
  if (!leads() || orders_.in_term != in_term) return;
  links_[from.text] = answer;
  while (answer.in_sync && !unconfirmed_.empty() && unconfirmed_.begin()->first <= answer.offset) {
    world_.confirmed(unconfirmed_.extract(unconfirmed_.begin()).mapped());
  }
}

void model_service::on_slots(const node_id& from, const replication::export_order& move,
                             const model_data& theirs, time_point now) {
  const auto found = imports_.find(move.id);
  if (!leads() || orders_.writes_paused || found == imports_.end()) return;
  copying& import = found->second;
  if (!import.ends_at) {
    for (std::size_t sample = 0; sample < sample_count; ++sample) {
      if (has_sample(move.slots, sample)) set_sample(sample, theirs.samples[sample]);
    }
    if (move.paused) import.ends_at = now_.data.at.offset;
    speak(now);
  }
  bool durable = import.ends_at && disk_.data.at.offset >= *import.ends_at;
  for (const auto& [peer, follower] : links_) {
    const bool counts = follower.in_sync && now - follower.heard_at < link_timeout;
    durable = durable && (!counts || follower.durable >= *import.ends_at);
  }
  if (durable) import.status.state = move_state::handed_over;
  world_.send(from, [id = move.id, durable](model_service& to, time_point /*then*/) {
    const auto sent = to.exports_.find(id);
    if (sent == to.exports_.end() || sent->second.status.state == move_state::failed) return;
    replication::move_status& status = sent->second.status;
    status.total_bytes = pieces_of_a_move;
    status.copied_bytes = std::min(status.copied_bytes + 1, pieces_of_a_move);
    if (status.copied_bytes == pieces_of_a_move) {
      status.state = durable ? move_state::handed_over : move_state::caught_up;
    }
  });
}

replication::status model_service::status(time_point now) const {
  replication::status s{.serial = orders_.serial, .loaded = loaded_, .failed = failed_};
  for (const auto& list : now_.data.samples) s.has_keys = s.has_keys || list;
  s.copy = now_.copy;
  s.at = now_.data.at;
  s.connected = orders_.what == duty::follow && now - heard_at_ < link_timeout;
  s.in_sync = now_.copy == copy_state::exact && now - synced_at_ < max_lag;
  s.promised_at = promised_at_;
  for (const node_id& peer : orders_.peers) {
    const auto found = links_.find(peer.text);
    const link known = found != links_.end() ? found->second : link{};
    const bool connected = now - known.heard_at < link_timeout;
    s.followers.push_back(
        {peer, connected, connected && known.in_sync, known.offset, known.promise_asked_at});
  }
  for (const auto& [id, move] : exports_) s.exports.push_back(move.status);
  for (const auto& [id, move] : imports_) s.imports.push_back(move.status);
  return s;
}

}  // namespace slotwise::test
