// A group is written in rounds of pipelined commands: what is in the way, the values, the renames.
#include "transfer/writer.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include <slotwise/scan_range.hpp>

#include "random_id.hpp"
#include "transfer/digest.hpp"
#include "transfer/reader.hpp"
#include "transfer/value_builder.hpp"

namespace slotwise::program::transfer {

struct writer::task {
  record* value = nullptr;
  bool replaces = false;
  std::int64_t last_field_expiry_ms = 0;
  std::string staged_as;  // Empty unless there may be such a key.
  std::optional<outcome> end;

  void note_field_expiries(const piece& next) {
    if (next.what != part::field_expiries) return;
    for (const row field : next.rows()) {
      last_field_expiry_ms = std::max(last_field_expiry_ms, number_in(field[1]));
    }
  }
};

namespace {

/// A short hash tag that puts a key in `slot`.
std::uint32_t tag_for(hash_slot slot) {
  static const std::vector<std::uint32_t> tags = [] {
    std::vector<std::uint32_t> found(slot_count);
    for (std::uint32_t tag = 1, left = slot_count; left > 0; ++tag) {
      std::uint32_t& first = found[to_index(slot_of(std::to_string(tag)))];
      if (first != 0) continue;
      first = tag;
      --left;
    }
    return found;
  }();
  return tags[to_index(slot)];
}

bool is_one_string(const record& value) {
  return value.pieces.size() == 1 && value.pieces[0].what == part::string &&
         value.pieces[0].words.size() == 1;
}

request set_string(const record& value, bool replaces) {
  word_vector conditions;
  if (!replaces) conditions.emplace_back("NX");
  if (value.expires_at_ms != 0) {
    conditions.insert(conditions.end(), {"PXAT", std::to_string(value.expires_at_ms)});
  }
  return ask("SET", value.key, value.pieces[0].words[0], conditions);
}

/// The next try will compare the two.
outcome overtaken() {
  return failure_outcome(changed_meanwhile("it kept appearing at the target while it was written"));
}

/// By how many elements the `answers` to the commands for `added` say that the value grew.
std::int64_t growth(const piece& added, const std::vector<answer>& answers) {
  if (added.what == part::list_elements || added.what == part::stream_entries) {
    return static_cast<std::int64_t>(added.rows().size());
  }
  const bool counts = added.what == part::hash_fields || added.what == part::set_members ||
                      added.what == part::scored_members;
  return counts && !answers.empty() ? answers.front()->number() : 0;
}

}  // namespace

writer::writer(database& target, std::uint64_t job, ledger* own,
               std::chrono::nanoseconds ttl_tolerance)
    : target_(target),
      job_prefix_(fmt::format("slotwise-staging:{:016x}:", job)),
      own_(own),
      ttl_tolerance_(ttl_tolerance),
      next_name_(random_id()) {}

std::string writer::staging_name(const std::string& key) {
  const auto map = target_.db().topology();
  // Only independent servers, which hash in their own way, need more than one try.
  for (std::uint32_t tag = tag_for(slot_of(key));; ++tag) {
    std::string name = fmt::format("{}{:x}{{{}}}", job_prefix_, next_name_++, tag);
    if (map->together(map->slot_of(name), map->slot_of(key))) return name;
  }
}

void writer::sweep() {
  for (const auto& key : scan_range(target_.db(), cmd::scan().match(job_prefix_ + "*"))) {
    target_.run(ask("UNLINK", *key));
  }
}

void writer::require_support(const record& value, const piece& next) const {
  if (!target_.has_type(value.type)) {
    throw bad_result_access({errc::invalid_command, "the target lacks the type " + value.type});
  }
  if (next.what == part::field_expiries && !target_.has_field_expiry()) {
    throw bad_result_access(
        {errc::invalid_command, "some of its fields expire, and the target has no field expiry"});
  }
}

void writer::look_for_obstacles(std::vector<task>& tasks) {
  std::vector<task*> open;
  word_vector keys;
  for (task& each : tasks) {
    if (each.end) continue;
    open.push_back(&each);
    keys.push_back(each.value->key);
  }
  const std::vector<answer> present = target_.run_for_each("EXISTS", keys);
  std::vector<task*> blocked;
  keys.clear();
  for (std::size_t i = 0; i < open.size(); ++i) {
    if (present[i] && present[i]->number() == 0) continue;
    blocked.push_back(open[i]);
    keys.push_back(open[i]->value->key);
  }
  const std::vector<result<digest>> theirs = read_digests(target_, keys);
  for (std::size_t i = 0; i < blocked.size(); ++i) {
    task& each = *blocked[i];
    try {
      if (theirs[i]->type.empty()) continue;
      const std::string how = difference(digest_of(*each.value), *theirs[i], ttl_tolerance_);
      if (!each.value->exists()) {
        each.end = {fate::gone};
      } else if (how.empty()) {
        each.end = {fate::same};
      } else if (own_->has(theirs[i]->fingerprint(keys[i]))) {
        each.replaces = true;
      } else {
        each.end = {fate::conflict, "the target has it already, and " + how, 1};
      }
    } catch (const bad_result_access& failed) {
      each.end = failure_outcome(failed.error());
    }
  }
}

void writer::build_small(std::vector<task>& tasks) {
  batch<flat_reply> commands;
  std::vector<task*> owners;  // Of each command.
  std::vector<std::uint64_t> fingerprints;
  for (task& each : tasks) {
    record& value = *each.value;
    if (each.end || value.is_large()) continue;
    try {
      for (const piece& next : value.pieces) {
        require_support(value, next);
        each.note_field_expiries(next);
      }
      if (own_ != nullptr) fingerprints.push_back(digest_of(value).fingerprint(value.key));
      if (is_one_string(value)) {
        commands.add(set_string(value, each.replaces));
      } else {
        value_builder builder(each.staged_as = staging_name(value.key), /*is_large=*/false);
        for (const piece& next : value.pieces) builder.add(next, commands);
        for (bool more = true; more;) more = builder.finish(commands);
        if (value.expires_at_ms != 0) {
          commands.add(ask("PEXPIREAT", each.staged_as, value.expires_at_ms));
        }
      }
    } catch (const bad_result_access& failed) {
      each.end = failure_outcome(failed.error());
    }
    owners.resize(commands.size(), &each);
  }
  if (!fingerprints.empty()) own_->add(fingerprints);

  const std::vector<answer> answers = target_.run(commands);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    task& each = *owners[i];
    if (each.end) continue;
    if (!answers[i]) {
      each.end = failure_outcome(answers[i].error());
    } else if (each.staged_as.empty()) {
      each.end = answers[i]->words.empty() ? overtaken() : outcome{fate::copied};
    }
  }
}

void writer::build_large(task& large) {
  record& value = *large.value;
  value_builder builder(large.staged_as = staging_name(value.key), /*is_large=*/true);
  const auto send = [&](const batch<flat_reply>& commands) {
    std::vector<answer> answers = target_.run(commands);
    for (const answer& given : answers) given.value();
    return answers;
  };
  digest total;
  std::int64_t length = 0;
  value.for_each_piece([&](const piece& next) {
    require_support(value, next);
    large.note_field_expiries(next);
    if (own_ != nullptr) total.add(next);
    batch<flat_reply> commands;
    builder.add(next, commands);
    length += growth(next, send(commands));
  });
  if (!value.exists() || target_.is_past(value.expires_at_ms)) {
    large.end = {fate::gone};
    return;
  }
  for (bool more = true; more;) {
    batch<flat_reply> commands;
    more = builder.finish(commands);
    send(commands);
  }
  // A failover or an eviction may have taken some of what the target had acknowledged.
  const known_type* const type = find_type(value.type);
  if (type != nullptr && large.last_field_expiry_ms == 0 &&
      target_.run(ask(type->length_command, large.staged_as)).number() != length) {
    throw bad_result_access(changed_meanwhile("the target kept losing parts of it"));
  }
  if (value.expires_at_ms != 0) target_.run(ask("PEXPIREAT", large.staged_as, value.expires_at_ms));
  total.finish(value);
  if (own_ != nullptr) own_->add(std::vector{total.fingerprint(value.key)});
}

void writer::publish(std::span<task> tasks) {
  batch<flat_reply> renames;
  std::vector<task*> staged;
  for (task& each : tasks) {
    if (each.end || each.staged_as.empty()) continue;
    renames.add(ask(each.replaces ? "RENAME" : "RENAMENX", each.staged_as, each.value->key));
    staged.push_back(&each);
  }
  const std::vector<answer> answers = target_.run(renames);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    task& each = *staged[i];
    if (answers[i] && (each.replaces || answers[i]->number() == 1)) {
      each.end = {fate::copied};
      each.staged_as.clear();
    } else if (answers[i]) {
      each.end = overtaken();
    } else if (!says(answers[i].error(), "ERR no such key")) {
      each.end = failure_outcome(answers[i].error());
    } else if (target_.is_past(each.last_field_expiry_ms) ||
               target_.is_past(each.value->expires_at_ms)) {
      each.end = {fate::gone};
    } else {
      each.end = failure_outcome(changed_meanwhile("the target kept losing it"));
    }
  }

  batch<flat_reply> leftovers;
  for (task& each : tasks) {
    if (each.staged_as.empty()) continue;
    target_.await_shard_of(each.staged_as);
    leftovers.add(ask("UNLINK", std::exchange(each.staged_as, {})).idempotent());
  }
  target_.run(leftovers);
}

std::vector<outcome> writer::write(std::span<record> group) {
  std::vector<task> tasks;
  tasks.reserve(group.size());
  for (record& value : group) {
    task& each = tasks.emplace_back(task{.value = &value, .replaces = own_ == nullptr});
    if (value.failure) {
      each.end = failure_outcome(*value.failure);
    } else if (!value.exists() || (!value.is_large() && target_.is_past(value.expires_at_ms))) {
      each.end = {fate::gone};
    }
  }
  if (own_ != nullptr) look_for_obstacles(tasks);
  build_small(tasks);
  publish(tasks);
  for (task& each : tasks) {
    if (each.end) continue;
    try {
      build_large(each);
    } catch (const bad_result_access& failed) {
      each.end = failure_outcome(failed.error());
    } catch (...) {
      static_cast<void>(target_.db().exec(ask("UNLINK", each.staged_as)));
      throw;
    }
    publish({&each, 1});
  }

  std::vector<outcome> outcomes;
  outcomes.reserve(tasks.size());
  for (task& each : tasks) outcomes.push_back(std::move(each.end).value());
  return outcomes;
}

}  // namespace slotwise::program::transfer
