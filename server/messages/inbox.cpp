// The client's thread is woken once for all that is posted before it next takes.
#include "server/messages/inbox.hpp"

#include <utility>

#include <slotwise/resp/writer.hpp>

#include "server/messages/limits.hpp"

namespace slotwise::messages {
namespace {

std::size_t weight_of(const push& item) noexcept {
  return limits::item_bytes + (item.body ? item.body->size() : 0);
}

}  // namespace

push_body make_push(std::initializer_list<std::string_view> words,
                    std::optional<std::uint64_t> number) {
  constexpr std::size_t framing_bytes = 16;
  std::size_t size = framing_bytes;
  for (const std::string_view word : words) size += word.size() + framing_bytes;
  std::string body;
  body.reserve(size);
  body.append(std::to_string(words.size() + (number ? 1 : 0))).append("\r\n");
  for (const std::string_view word : words) resp::append_string(body, word);
  if (number) resp::append_header(body, ':', static_cast<std::int64_t>(*number));
  return std::make_shared<const std::string>(std::move(body));
}

bool inbox::post(push item) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return false;
  // Each worker may tell of one flush.
  if (!item.body && !queue_.empty() && !queue_.back().body && queue_.back().kind == item.kind) {
    return true;
  }
  if (bytes() > limits::inbox_bytes) {
    drop_all();
    overflowed_ = true;
    wake_();
    return false;
  }
  bytes_ += weight_of(item);
  queue_.push_back(std::move(item));
  if (!std::exchange(woken_, true)) wake_();
  return true;
}

void inbox::take(std::size_t room_bytes, std::vector<push>& taken) {
  const std::scoped_lock lock(mutex_);
  woken_ = false;
  if (reply_under_way_) return;
  std::size_t taken_bytes = 0;
  while (!queue_.empty() && taken_bytes < room_bytes) {
    taken_bytes += weight_of(queue_.front());
    taken.push_back(std::move(queue_.front()));
    queue_.pop_front();
  }
  bytes_ -= taken_bytes;
}

void inbox::reply_postponed() {
  const std::scoped_lock lock(mutex_);
  if (reply_under_way_.exchange(false) && !queue_.empty()) wake_();
}

void inbox::close() {
  const std::scoped_lock lock(mutex_);
  drop_all();
}

void inbox::drop_all() {
  closed_ = true;
  queue_.clear();
  bytes_ = 0;
}

}  // namespace slotwise::messages
