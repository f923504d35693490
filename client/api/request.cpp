// Finishing a request: its header, its slot, and the reasons for which it may not be sent.
#include <slotwise/detail/request.hpp>

#include <algorithm>
#include <vector>

#include <slotwise/proto/command_description.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/resp/parser.hpp>

namespace slotwise::detail {
namespace {

// `wire` is our own encoding, so these need no checks.
std::string_view after_header(std::string_view wire) { return wire.substr(wire.find('\n') + 1); }

std::string_view take_word(std::string_view& wire) {
  const std::size_t start = wire.find('\n') + 1;
  const auto size = proto::parse_number<std::size_t>(wire.substr(1, start - 3)).value_or(0);
  const std::string_view word = wire.substr(start, size);
  wire.remove_prefix(start + size + 2);
  return word;
}

std::vector<std::string_view> split_words(std::string_view wire, std::size_t count) {
  std::vector<std::string_view> words;
  words.reserve(count);
  for (wire = after_header(wire); !wire.empty();) words.push_back(take_word(wire));
  return words;
}

std::string explain_stateful(const proto::command_info& info) {
  std::string problem =
      proto::in_capitals(info.name) + " cannot be sent on connections that all callers share";
  if (info.name == "select") return problem + ": put the database in the connection string";
  if (info.name == "auth") return problem + ": put the credentials in the options";
  if (info.name == "hello") return problem + ": use the option protocol";
  if (info.name == "quit") return problem + ": close the client";
  if (info.name == "readonly" || info.name == "readwrite") return problem + ": use a read policy";
  if (info.name == "client|setname") return problem + ": use the option name";
  if (info.name == "multi" || info.name == "exec" || info.name == "discard") {
    return problem + ": use cmd::transaction";
  }
  if (info.name == "watch" || info.name == "unwatch") return problem + ": use cmd::watch";
  if (info.name == "wait") return problem + ": give the writes to cmd::wait";
  if (info.name == "waitaof") return problem + ": give the writes to cmd::wait_aof";
  if (info.name == "asking") return problem + ": the client follows redirects by itself";
  if (info.name.ends_with("subscribe")) return problem + ": use slotwise::subscriber";
  if (info.name == "client|tracking" || info.name == "client|caching") {
    return problem + ": set cache_bytes, and mark reads as cached()";
  }
  return problem + ", because it depends on or changes their state";
}

bool has_one_key_first(const proto::command_info& info) {
  return info.first_key == 1 && info.last_key == 1 && info.movable == proto::movable_keys::none &&
         !info.has(proto::flag::blocking | proto::flag::stateful);
}

}  // namespace

void small_bytes::grow(std::size_t needed) {
  // Room for a few options behind a large value spares it a second copy.
  const std::size_t capacity = std::max(needed + inline_bytes, 2 * capacity_);
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  std::memcpy(larger.get(), data(), size_);
  heap_ = std::move(larger);
  capacity_ = capacity;
}

void request::seal() {
  write_header();
  if (info_ != nullptr && has_one_key_first(*info_) && words_ > 1 &&
      bytes_.size() < resp::max_string_bytes) {
    flags_ = info_->flags;
    has_key_ = true;
  } else {
    analyse();
  }
}

void request::write_header() {
  if (words_ < 10) {
    resp::write_header(bytes_.data(), '*', words_);
    return;
  }
  std::array<char, resp::max_header_bytes> header{};
  const auto size =
      static_cast<std::size_t>(resp::write_header(header.data(), '*', words_) - header.data());
  const std::size_t body = bytes_.size() - short_header_bytes;
  bytes_.extend(size - short_header_bytes);
  std::memmove(bytes_.data() + size, bytes_.data() + short_header_bytes, body);
  std::memcpy(bytes_.data(), header.data(), size);
}

void request::analyse() {
  const auto words = split_words(wire(), words_);
  rarities found;
  if (words.empty()) {
    found.problem = "the command is empty";
  } else if (std::ranges::max(words, {}, &std::string_view::size).size() > resp::max_string_bytes) {
    found.problem = "an argument is longer than 512 MiB";
  } else if (info_ == nullptr) {
    info_ = proto::find_command(words[0], words.size() > 1 ? words[1] : std::string_view());
  }

  if (info_ == nullptr) {
    // If the guess at its key is wrong, the server's MOVED corrects it.
    flags_ = proto::flag::write;
    has_key_ = words.size() > 1;
    found.unlisted = found.problem.empty();
  } else {
    flags_ = info_->flags;
    if (is(proto::flag::stateful)) found.problem = explain_stateful(*info_);
    found.blocks_for = proto::blocking_time(*info_, words);
    adopt_keys(proto::keys_of(*info_, words), found);
  }
  if (!has_key_) slot_ = {};
  if (!found.problem.empty() || found.cross_slot || found.blocks_for || found.unlisted) {
    rare_ = std::make_shared<rarities>(std::move(found));
  }
}

std::optional<std::string_view> request::only_key() const noexcept {
  if (!has_key_ || info_ == nullptr || info_->first_key != 1 ||
      info_->movable != proto::movable_keys::none || (info_->last_key != 1 && words_ != 2)) {
    return std::nullopt;
  }
  // Past the count, the name's length and the name. It is our own encoding, and needs no checks.
  const char* at = bytes_.data();
  for (int line = 0; line < 3; ++line) {
    while (*at++ != '\n') {
    }
  }
  std::size_t size = 0;
  while (*++at != '\r') size = (10 * size) + static_cast<std::size_t>(*at - '0');
  return std::string_view(at + 2, size);
}

void request::adopt_keys(std::span<const std::string_view> keys, rarities& rare) {
  has_key_ = !keys.empty();
  slot_ = has_key_ ? slot_of(keys.front()) : hash_slot{};
  rare.cross_slot = std::ranges::any_of(keys, [&](auto key) { return slot_of(key) != slot_; });
}

std::string_view request::name() const noexcept {
  std::string_view rest = after_header(wire());
  return take_word(rest);
}

bool request::runs_script() const noexcept {
  return info_ != nullptr && (info_->name.starts_with("eval") || info_->name.starts_with("fcall"));
}

void request::block_for(wait_time wait) {
  own_rarities().blocks_for = std::min<std::chrono::milliseconds>(
      std::chrono::milliseconds(wait.milliseconds()), std::chrono::years(1));
}

void request::route_by(std::string_view key) {
  const bool given_before = rare_ && rare_->queued == 0 && !rare_->keys.empty();
  if (has_key_ && !given_before && !(rare_ && rare_->unlisted)) return;
  rarities& rare = own_rarities();
  // A cursor means nothing to another copy.
  if (is(proto::flag::node_cursor)) overrides.read = read_policy::primary;
  rare.keys.assign(1, std::string(key));
  adopt_keys({&key, 1}, rare);
}

std::optional<request> request::described_by(const proto::command_description& description) const {
  const auto words = split_words(wire(), words_);
  const proto::command_description& exact = description.resolve(words);
  const auto found = rare_->keys.empty() ? exact.keys_of(words) : std::nullopt;
  const bool first_is_key = found && found->size() == 1 && found->front() == words[1];
  if (exact.flags == proto::flag::write && (!found || first_is_key)) return std::nullopt;

  std::optional<request> copy(*this);
  rarities& rare = copy->own_rarities();
  rare.unlisted = false;
  copy->flags_ = static_cast<proto::command_flags>(exact.flags | (flags_ & proto::flag::harmless));
  // Nothing says which argument is its wait, so the call's timeout has to cover that.
  if (copy->is(proto::flag::blocking) && !rare.blocks_for)
    rare.blocks_for = std::chrono::milliseconds(1);
  if (found) {
    rare.keys.assign(found->begin(), found->end());
    copy->adopt_keys(*found, rare);
  }
  return copy;
}

void request::keys(std::vector<std::string_view>& found) const {
  found.clear();
  if (!has_key_) return;
  if (rare_ && !rare_->keys.empty()) return found.assign(rare_->keys.begin(), rare_->keys.end());
  if (info_ == nullptr || has_one_key_first(*info_)) {
    std::string_view rest = after_header(wire());
    take_word(rest);
    found.push_back(take_word(rest));
  } else {
    found = proto::keys_of(*info_, split_words(wire(), words_));
  }
}

// Copies of a request share their rarities.
request::rarities& request::own_rarities() {
  const auto changed = rare_ ? std::make_shared<rarities>(*rare_) : std::make_shared<rarities>();
  rare_ = changed;
  return *changed;
}

void request::pin_to(address node) { own_rarities().node = std::move(node); }

void request::attach(std::shared_ptr<const script_text> script) {
  own_rarities().script = std::move(script);
}

void request::allow_state() {
  rarities& rare = own_rarities();
  rare.problem.clear();
  rare.blocks_for.reset();
}

std::string_view request::spell_out_script(std::string& out) const {
  std::string_view rest = after_header(wire());
  out.append(wire().data(), rest.data());
  take_word(rest);
  take_word(rest);
  resp::append_string(out, is(proto::flag::readonly) ? "EVAL_RO" : "EVAL");
  resp::append_string(out, rare_->script->source);
  return rest;
}

}  // namespace slotwise::detail
