// A key's prefixes are found by one look-up for each size that some prefix has.
#include "server/messages/tracker_board.hpp"

namespace slotwise::messages {

void tracker_board::add(const std::shared_ptr<tracker>& client, const prefix_set& prefixes) {
  const std::scoped_lock lock(mutex_);
  all_.insert(client);
  for (const std::string& prefix : prefixes) {
    tracker_set& its = by_prefix_[prefix];
    if (its.empty()) ++prefix_sizes_[prefix.size()];
    its.insert(client);
  }
  tracker_count_ = all_.size();
  prefix_count_ = by_prefix_.size();
}

void tracker_board::remove(const std::shared_ptr<tracker>& client, const prefix_set& prefixes) {
  const std::scoped_lock lock(mutex_);
  all_.erase(client);
  for (const std::string& prefix : prefixes) {
    tracker_set& its = by_prefix_.at(prefix);
    its.erase(client);
    if (!its.empty()) continue;
    by_prefix_.erase(prefix);
    if (--prefix_sizes_[prefix.size()] == 0) prefix_sizes_.erase(prefix.size());
  }
  tracker_count_ = all_.size();
  prefix_count_ = by_prefix_.size();
}

void tracker_board::for_each_prefix(
    std::string_view key,
    const std::function<void(std::string_view, const tracker_set&)>& visit) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [size, count] : prefix_sizes_) {
    if (size > key.size()) return;
    const auto found = by_prefix_.find(key.substr(0, size));
    if (found != by_prefix_.end()) visit(found->first, found->second);
  }
}

void tracker_board::flush() {
  const std::scoped_lock lock(mutex_);
  flush_owed_ = true;
  if (open_scopes_ == 0) tell_all();
}

void tracker_board::tell_all() {
  flush_owed_ = false;
  ++flushes_;
  for (const auto& client : all_) client->invalidate(nullptr);
}

tracker_board::flush_scope::flush_scope(tracker_board& board) : board_(board) {
  const std::scoped_lock lock(board_.mutex_);
  ++board_.open_scopes_;
}

tracker_board::flush_scope::~flush_scope() {
  const std::scoped_lock lock(board_.mutex_);
  --board_.open_scopes_;
  if (board_.flush_owed_) board_.tell_all();
}

}  // namespace slotwise::messages
