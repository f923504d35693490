// Small changes share chunks. A large one is a chunk, made before the lock is taken.
#include "server/replication/backlog.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "server/replication/records.hpp"

namespace slotwise::replication {

class backlog::reader {
public:
  struct insertion {
    std::uint64_t offset;
    frame_kind kind;
    std::string payload;
  };

  reading at;
  std::optional<std::uint64_t> max_lag_bytes;
  std::deque<insertion> inserted;
};

backlog::backlog(std::uint64_t limit_bytes, std::function<void()> wake)
    : limit_bytes_(limit_bytes),
      chunk_bytes_(std::clamp<std::size_t>(limit_bytes / 16, 1, std::size_t{256} << 10U)),
      wake_(std::move(wake)) {}

std::uint64_t backlog::begin() const {
  const std::scoped_lock lock(mutex_);
  return begin_;
}

void backlog::append(std::optional<hash_slot> slot, std::string_view change) {
  if (change.size() > chunk_bytes_) {
    return add({}, {}, std::make_shared<const std::string>(make_record(slot, change)));
  }
  const auto header = record_header{change.size(), slot}.packed();
  add({header.data(), header.size()}, change, nullptr);
}

void backlog::append_record(std::string_view record, std::shared_ptr<const std::string> owner) {
  if (record.size() <= chunk_bytes_) return add({}, record, nullptr);
  add({}, {}, owner ? std::move(owner) : std::make_shared<const std::string>(record));
}

void backlog::add(std::string_view header, std::string_view rest,
                  std::shared_ptr<const std::string> whole) {
  dropped_chunks dropped;
  std::unique_lock lock(mutex_);
  const std::size_t chunks_before = chunks_.size();
  if (whole) {
    if (tail_ != nullptr) std::exchange(tail_, nullptr)->shrink_to_fit();
    chunks_.push_back({end_, std::move(whole)});
  } else {
    copy_in(header);
    copy_in(rest);
  }
  end_.store(chunks_.back().end(), std::memory_order_release);
  if (chunks_.size() != chunks_before) trim(dropped);
  const bool watched = std::exchange(watched_, false);
  lock.unlock();
  if (watched) wake_();
}

void backlog::copy_in(std::string_view bytes) {
  while (!bytes.empty()) {
    if (tail_ == nullptr) {
      auto fresh = std::make_shared<std::string>();
      fresh->reserve(chunk_bytes_);
      tail_ = fresh.get();
      chunks_.push_back({chunks_.empty() ? begin_ : chunks_.back().end(), std::move(fresh)});
    }
    const std::string_view part = bytes.substr(0, chunk_bytes_ - tail_->size());
    *tail_ += part;
    bytes.remove_prefix(part.size());
    if (tail_->size() == chunk_bytes_) tail_ = nullptr;
  }
}

void backlog::trim(dropped_chunks& dropped) {
  while (end_ - begin_ > limit_bytes_ &&
         std::ranges::none_of(readers_, [&](const auto& each) { return keeps_front(*each); })) {
    begin_ = chunks_.front().end();
    dropped.push_back(std::move(chunks_.front()));
    chunks_.pop_front();
  }
}

bool backlog::keeps_front(const reader& each) const {
  const std::uint64_t offset = each.at.offset;
  if (offset < begin_ || offset >= chunks_.front().end()) return false;
  if (each.max_lag_bytes) return true;
  std::uint64_t largest = 0;
  for (const chunk& held : chunks_) largest = std::max<std::uint64_t>(largest, held.bytes->size());
  return end_ - offset <= limit_bytes_ + largest;
}

void backlog::restart_at(std::uint64_t offset) {
  std::deque<chunk> dropped;
  const std::scoped_lock lock(mutex_);
  assert(readers_.empty());
  dropped.swap(chunks_);
  tail_ = nullptr;
  end_ = begin_ = offset;
}

bool backlog::watch(std::uint64_t seen) {
  const std::scoped_lock lock(mutex_);
  watched_ = end_ == seen;
  return watched_;
}

bool backlog::has_readers() const {
  const std::scoped_lock lock(mutex_);
  return !readers_.empty();
}

std::shared_ptr<backlog::reader> backlog::open(std::optional<std::uint64_t> offset) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t start = offset.value_or(end_);
  if (start < begin_ || start > end_) return nullptr;
  return readers_.emplace_back(std::make_shared<reader>(reader{.at = {.offset = start}}));
}

void backlog::close(const reader& from) {
  dropped_chunks dropped;
  const std::scoped_lock lock(mutex_);
  std::erase_if(readers_, [&](const auto& each) { return each.get() == &from; });
  set_brake();
  trim(dropped);
}

void backlog::press(reader& from, std::optional<std::uint64_t> lag_bytes) {
  const std::scoped_lock lock(mutex_);
  from.max_lag_bytes = lag_bytes;
  set_brake();
}

void backlog::set_brake() {
  std::uint64_t least = UINT64_MAX;
  for (const auto& each : readers_) {
    if (each->max_lag_bytes) least = std::min(least, each->at.offset + *each->max_lag_bytes);
  }
  brake_at_ = least;
}

void backlog::insert(reader& into, frame_kind kind, std::string payload) {
  constexpr std::size_t joined_bytes = std::size_t{64} << 10U;
  const std::scoped_lock lock(mutex_);
  into.at.inserted_bytes += payload.size();
  into.at.marks += kind == frame_kind::mark ? 1 : 0;
  if (kind == frame_kind::pieces && !into.inserted.empty()) {
    reader::insertion& last = into.inserted.back();
    if (last.kind == kind && last.offset == end_ &&
        last.payload.size() + payload.size() <= joined_bytes) {
      last.payload += payload;
      return;
    }
  }
  into.inserted.push_back({end_, kind, std::move(payload)});
}

std::optional<frame_kind> backlog::take(reader& from, std::size_t max_bytes, std::string& payload) {
  dropped_chunks dropped;
  const std::scoped_lock lock(mutex_);
  std::uint64_t& offset = from.at.offset;
  if (offset < begin_) return std::nullopt;
  const std::uint64_t due = from.inserted.empty() ? end_.load() : from.inserted.front().offset;
  if (offset == due) {
    if (from.inserted.empty()) return std::nullopt;
    const frame_kind kind = from.inserted.front().kind;
    payload = std::move(from.inserted.front().payload);
    from.inserted.pop_front();
    from.at.inserted_bytes -= payload.size();
    from.at.marks -= kind == frame_kind::mark ? 1 : 0;
    return kind;
  }
  const chunk& held = *std::prev(std::ranges::upper_bound(chunks_, offset, {}, &chunk::start));
  payload.assign(*held.bytes, offset - held.start,
                 std::min<std::uint64_t>(max_bytes, due - offset));
  offset += payload.size();
  set_brake();
  trim(dropped);
  return frame_kind::changes;
}

backlog::reading backlog::progress_of(const reader& from) const {
  const std::scoped_lock lock(mutex_);
  reading now = from.at;
  now.overrun = now.offset < begin_;
  return now;
}

}  // namespace slotwise::replication
