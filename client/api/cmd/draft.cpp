// How the parts that several families of commands share are written.
#include "api/cmd/draft.hpp"

namespace slotwise::detail {

// A subcommand's row is found when the request is sealed.
draft::draft(const proto::command_info& row, std::string_view name)
    : request_(row.has(proto::flag::container) ? nullptr : &row) {
  request_.add(name);
}

void draft::put(const key_list& keys) {
  keys.for_each([this](text_view next) { put(next); });
}

void draft::put(const word_list& words) {
  words.for_each([this](const word& next) { put(next); });
}

void draft::put(const pair_list& pairs) {
  pairs.for_each([this](const auto& next) { add(next.first, next.second); });
}

void draft::put(stream_id id) { put(id.to_string()); }

void draft::put(const list_of<stream_id>& ids) {
  ids.for_each([this](stream_id next) { put(next); });
}

void draft::put(expire_if condition) {
  switch (condition) {
    case expire_if::always: return;
    case expire_if::has_none: return put("NX");
    case expire_if::has_one: return put("XX");
    case expire_if::later: return put("GT");
    case expire_if::earlier: return put("LT");
  }
}

draft& draft::add_option(std::string_view keyword, std::optional<std::int64_t> value) {
  return value ? add(keyword, *value) : *this;
}

// A range may be good for one pass only, so its length is not known before it has been copied.
draft& draft::add_counted(const key_list& keys) {
  std::vector<std::string> copies;
  keys.for_each([&](std::string_view next) { copies.emplace_back(next); });
  return add(copies.size(), copies);
}

draft& draft::add_counted(const word_list& words) {
  const auto copies = copy_words(words);
  return add(copies.size(), copies);
}

draft& draft::add_counted(const pair_list& pairs) {
  std::vector<std::string> copies;
  pairs.for_each([&](const auto& next) {
    copies.emplace_back(next.first.view());
    copies.emplace_back(next.second.view());
  });
  return add(copies.size() / 2, copies);
}

draft& draft::add_wait(wait_time wait) {
  return add(static_cast<double>(wait.milliseconds()) / 1000);
}

draft& draft::add_time(expiry change) {
  return add_if(change.kind_ == expiry::kind::after, "PX", change.milliseconds_)
      .add_if(change.kind_ == expiry::kind::at, "PXAT", change.milliseconds_);
}

draft& draft::add_expiry_of_write(expiry change) {
  return add_time(change).add_if(change.kind_ == expiry::kind::unchanged, "KEEPTTL");
}

draft& draft::add_expiry_of_read(expiry change) {
  return add_time(change).add_if(change.kind_ == expiry::kind::never, "PERSIST");
}

std::vector<std::string> copy_words(const word_list& words) {
  std::vector<std::string> copies;
  words.for_each([&](const word& next) { copies.emplace_back(next.view()); });
  return copies;
}

}  // namespace slotwise::detail
