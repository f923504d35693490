// The slow log: what it keeps of a command, and for how long.
#include "server/node/slow_log.hpp"

#include <algorithm>
#include <utility>

#include <slotwise/proto/text.hpp>

namespace slotwise::server {
namespace {

/// Errs towards secrecy, since a command with a mistake in it may hold a real password.
bool is_secret(std::span<const std::string_view> words, std::size_t index) {
  const auto is = [&](std::size_t at, std::string_view name) {
    return proto::equal_ignoring_case(words[at], name);
  };
  if (index == 0) return false;
  if (is(0, "auth")) return true;
  if (is(0, "hello")) return index >= 2 && !is(index, "auth");
  if (is(0, "command") && index > 2) {
    // GETKEYS takes one whole command, which may be one of these.
    return is_secret(words.subspan(2), index - 2);
  }
  if (is(0, "config") && is(1, "set")) {
    return std::ranges::any_of(words.first(index), [](std::string_view word) {
      return proto::to_lower(word.substr(0, 32)).find("pass") != std::string::npos;
    });
  }
  return false;
}

std::vector<std::string> shortened(std::span<const std::string_view> words) {
  const bool too_many = words.size() > slow_log::max_words;
  const std::size_t kept = too_many ? slow_log::max_words - 1 : words.size();

  std::vector<std::string> copy;
  for (std::size_t i = 0; i < kept; ++i) {
    const std::string_view word = is_secret(words, i) ? "(redacted)" : words[i];
    std::string& text = copy.emplace_back(word.substr(0, slow_log::max_word_bytes));
    if (word.size() > text.size()) {
      text += "... (" + std::to_string(word.size() - text.size()) + " more bytes)";
    }
  }
  if (too_many) copy.push_back("... (" + std::to_string(words.size() - kept) + " more arguments)");
  return copy;
}

}  // namespace

void slow_log::record(std::span<const std::string_view> words, std::chrono::nanoseconds time,
                      std::string client_address, std::string client_name) {
  slow_command entry{.when = std::chrono::system_clock::now(),
                     .time = std::chrono::floor<std::chrono::microseconds>(time),
                     .words = shortened(words),
                     .client_address = std::move(client_address),
                     .client_name = std::move(client_name)};
  const std::scoped_lock lock(mutex_);
  entry.id = next_id_++;
  entries_.push_front(std::move(entry));
  if (entries_.size() > capacity_) entries_.pop_back();
}

std::vector<slow_command> slow_log::latest(std::size_t count) const {
  const std::scoped_lock lock(mutex_);
  const auto taken = static_cast<std::ptrdiff_t>(std::min(count, entries_.size()));
  return {entries_.begin(), entries_.begin() + taken};
}

std::size_t slow_log::size() const {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

void slow_log::clear() {
  const std::scoped_lock lock(mutex_);
  entries_.clear();
}

std::size_t slow_log::capacity() const {
  const std::scoped_lock lock(mutex_);
  return capacity_;
}

void slow_log::set_capacity(std::size_t entries) {
  const std::scoped_lock lock(mutex_);
  capacity_ = entries;
  if (entries_.size() > capacity_) entries_.resize(capacity_);
}

}  // namespace slotwise::server
