// Making many servers answer a pipeline as one would.
#include "pipeline.hpp"

#include <string>
#include <utility>
#include <vector>

#include <slotwise/proto/command_table.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/transaction.hpp>

namespace slotwise::hiredis {
namespace {

constexpr std::size_t commands_per_round = 1024;

using merge = proto::key_split::merge;

bool is_named(pipeline::word_list words, std::string_view name) {
  return !words.empty() && proto::equal_ignoring_case(words.front(), name);
}

bool ends_transaction(pipeline::word_list words) {
  return is_named(words, "EXEC") || is_named(words, "DISCARD");
}

bool blocks(pipeline::word_list words) {
  const proto::command_info* const info = words.empty() ? nullptr : proto::find_command(words[0]);
  return info != nullptr && proto::blocking_time(*info, words).has_value();
}

result<owned_reply> reply_for(const error& failure) {
  const std::string cause(failure.cause());
  if (failure.kind() == errc::cross_slot)
    return text_reply(REDIS_REPLY_ERROR, "CROSSSLOT " + cause);
  if (failure.kind() == errc::invalid_command) return text_reply(REDIS_REPLY_ERROR, "ERR " + cause);
  const bool refused = failure.delivery() == delivery::rejected;
  if (refused || failure.kind() == errc::server_error) return text_reply(REDIS_REPLY_ERROR, cause);
  return failure;
}

// hiredis has no way to tell of some keys' failure, so the first one is the whole command's.
result<owned_reply> join(std::span<result<owned_reply>> parts, merge how) {
  for (const auto& part : parts) {
    if (part) continue;
    const error& first = part.error();
    return how == merge::values
               ? first
               : error(first.kind(), first.cause(), first.node(), delivery::unknown);
  }
  if (how == merge::all_ok) return std::move(parts.front());
  if (how == merge::sum) {
    std::int64_t sum = 0;
    for (const auto& part : parts) sum += (*part)->integer;
    return integer_reply(sum);
  }
  owned_reply values = array_reply(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    redisReply& one = **parts[i];
    if (one.elements != 1) {
      return error(errc::unexpected_reply, "MGET gave no value", {}, delivery::executed);
    }
    values->element[i] = std::exchange(one.element[0], nullptr);
  }
  return values;
}

}  // namespace

result<void> pipeline::append(word_list words) {
  std::size_t bytes = sizeof(command<owned_reply>);
  for (const std::string_view word : words) bytes += word.size();
  const std::size_t held = bytes_ + queued_bytes_;
  const bool closes = queued_ && ends_transaction(words);
  if (held > 0 && held + bytes > max_bytes_ && !closes) {
    if (queued_) {
      spoiled_by_ = "-EXECABORT the transaction exceeded max_queue_bytes";
      queued_.emplace();
      queued_bytes_ = 0;
    }
    return error(errc::overloaded, "the pipeline is at max_queue_bytes (" +
                                       std::to_string(max_bytes_) + "): take some replies first");
  }
  promise next = plan(words);
  if (queued_ && spoiled_by_.empty()) {
    queued_bytes_ += bytes;  // It is held until EXEC, even when its reply has been taken.
  } else {
    next.bytes = bytes + std::exchange(queued_bytes_, 0);
  }
  bytes_ += next.bytes;
  promised_.push_back(next);
  return {};
}

pipeline::promise pipeline::plan(word_list words) {
  if (const auto planned = plan_transaction(words)) return *planned;
  if (const auto* const split = proto::split_of(words, *db_.topology())) {
    for (std::size_t i = 1; i < words.size(); i += split->words_per_key) {
      add_to_round(cmd::call<owned_reply>(words.front(), words.subspan(i, split->words_per_key)));
    }
    return {.parts = (words.size() - 1) / split->words_per_key, .split = split};
  }
  if (blocks(words)) {
    // It gets a connection of its own, so only a round of its own keeps it in its place.
    rounds_.emplace_back().add(cmd::call<owned_reply>(words));
    rounds_.emplace_back();
  } else {
    add_to_round(cmd::call<owned_reply>(words));
  }
  return {};
}

// Connections are shared, so a transaction is gathered here, and sent whole.
std::optional<pipeline::promise> pipeline::plan_transaction(word_list words) {
  const auto is = [words](std::string_view name) { return is_named(words, name); };
  const auto say = [](std::string_view reply) { return promise{.parts = 0, .own_reply = reply}; };
  if (is("WATCH")) {
    // Code that ignores this refusal must not commit unguarded.
    spoiled_by_ = "-EXECABORT WATCH was refused";
    return say("-ERR WATCH needs a connection of its own: use cmd::watch on client_of(context)");
  }
  if (!queued_) {
    if (is("EXEC")) return say("-ERR EXEC without MULTI");
    if (is("DISCARD")) return say("-ERR DISCARD without MULTI");
    if (is("UNWATCH")) {
      spoiled_by_ = {};
    } else if (is("MULTI")) {
      queued_.emplace();
    } else {
      return std::nullopt;
    }
    return say("+OK");
  }
  if (!ends_transaction(words)) {
    if (spoiled_by_.empty()) queued_->add(cmd::call(words));
    return say("+QUEUED");
  }
  const batch<> commands = *std::exchange(queued_, std::nullopt);
  const std::string_view refusal = std::exchange(spoiled_by_, {});
  if (is("DISCARD")) return say("+OK");
  if (!refusal.empty()) return say(refusal);
  add_to_round(cmd::transaction(commands).as<owned_reply>());
  return promise{};
}

void pipeline::add_to_round(command<owned_reply> next) {
  if (rounds_.empty() || rounds_.back().size() >= commands_per_round) rounds_.emplace_back();
  rounds_.back().add(std::move(next));
}

result<owned_reply> pipeline::take(std::optional<std::chrono::nanoseconds> timeout) {
  if (promised_.empty()) {
    return error(errc::invalid_command, "no reply is to come: append a command first");
  }
  for (; !rounds_.empty(); rounds_.pop_front()) {
    if (timeout) rounds_.front().timeout(*timeout);
    for (auto& answer : db_.exec(rounds_.front())) answers_.push_back(std::move(answer));
  }

  const promise oldest = promised_.front();
  promised_.pop_front();
  bytes_ -= oldest.bytes;
  if (const std::string_view own = oldest.own_reply; !own.empty()) {
    return text_reply(own.starts_with('+') ? REDIS_REPLY_STATUS : REDIS_REPLY_ERROR, own.substr(1));
  }
  std::vector<result<owned_reply>> parts(oldest.parts);
  for (auto& part : parts) {
    part = std::move(answers_.front());
    answers_.pop_front();
  }
  auto whole = oldest.split != nullptr ? join(parts, oldest.split->how) : std::move(parts.front());
  return whole ? std::move(whole) : reply_for(whole.error());
}

}  // namespace slotwise::hiredis
