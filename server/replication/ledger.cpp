// A save takes the position, waits until every partition is durable, and then writes the note.
#include "server/replication/ledger.hpp"

#include <random>

#include "server/replication/fields.hpp"

namespace slotwise::replication {

copy_note copy_note::read(const std::string& text) {
  if (text.empty()) return {};
  const auto note = decoded<copy_note>(text);
  if (!note || note->version != present_version) {
    throw storage::store_error(
        "the store's replication position is in a form that this version cannot read: start the "
        "version that wrote it");
  }
  return *note;
}

ledger::ledger(storage::store& store, disk::queue& io, bool inexact, backlog& stream, crew& workers,
               event_loop& events)
    : store_(store), io_(io), stream_(stream), workers_(workers), events_(events) {
  const copy_note found = copy_note::read(store.note());
  copy = inexact && found.copy == copy_state::exact ? copy_state::ragged : found.copy;
  line = found.line;
  stream.restart_at(found.offset);
  noted_ = while_running();
  if (noted_ != found) store.save_note(io, encoded(noted_));
}

lineage ledger::entered() const { return line.up_to(offset()); }

void ledger::begin_history(term in_term, bool continues) {
  if (!continues || copy != copy_state::exact) {
    line = {};
    stream_.restart_at(stream_.end() + 1);  // To rank above the copies that it leaves behind.
  }
  std::random_device random;
  const std::uint64_t id = std::uint64_t{random()} << 32U | random() | 1U;
  line.extend({history_id{id}, in_term, stream_.end()});
  copy = copy_state::exact;
}

copy_note ledger::present() const { return {.copy = copy, .offset = offset(), .line = entered()}; }

copy_note ledger::while_running() const {
  copy_note note = present();
  if (note.copy == copy_state::exact) note.copy = copy_state::ragged;
  return note;
}

std::uint64_t ledger::save() noexcept {
  events_.wake_by(events_.now());
  return ++requested_;
}

void ledger::step() {
  constexpr std::chrono::seconds interval{1};
  // A failure is the store's, for good, and the status reports it.
  if (!syncing_.done() || !writing_.done() || syncing_.failed() || writing_.failed()) return;
  if (std::exchange(syncing_, {})) return write_elsewhere();
  if (std::exchange(writing_, {})) {
    finished_ = begun_;
    events_.wake_by(events_.now());
  }
  if (finished_ == requested_ && events_.now() < next_look_) return;
  next_look_ = events_.now() + interval;
  copy_note note = while_running();
  if (finished_ == requested_ && note == noted_) return;

  noted_ = std::move(note);
  begun_ = requested_;
  if (noted_.copy == copy_state::filling) return write_elsewhere();
  syncing_ = workers_.make_durable();
}

void ledger::write_elsewhere() {
  writing_ = ticket(1);
  writer_ = std::jthread([this, text = encoded(noted_), stub = writing_.other_end()] {
    try {
      store_.save_note(io_, text);
      stub->finish();
    } catch (const storage::store_error&) {
      stub->finish(storage::outcome::read_only);
    }
    events_.wake();
  });
}

void ledger::close() {
  if (copy != copy_state::empty) store_.save_note(io_, encoded(present()));
}

}  // namespace slotwise::replication
