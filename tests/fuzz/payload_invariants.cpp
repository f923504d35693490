// What must hold of the decoder of RESTORE's payloads.
#include <cmath>
#include <set>
#include <stdexcept>
#include <string>
#include <variant>

#include "fuzz/invariants.hpp"
#include "server/dump/payload.hpp"

namespace slotwise::test {
namespace {
namespace payloads {

void require(bool holds, const char* broken) {
  if (!holds) throw std::logic_error(broken);
}

void require_distinct(const dump::texts& all, std::size_t stride) {
  std::set<std::string_view> seen;
  for (std::size_t at = 0; at < all.size(); at += stride) seen.insert(all[at]);
  require(!all.empty() && seen.size() * stride == all.size(), "no element, or one twice");
}

void check(const dump::string_content& /*string*/) {}
void check(const dump::list_content& list) { require(!list.elements.empty(), "an empty list"); }
void check(const dump::set_content& set) { require_distinct(set.members, 1); }
void check(const dump::hash_content& hash) { require_distinct(hash.names_and_values, 2); }

void check(const dump::sorted_set_content& set) {
  require_distinct(set.members, 1);
  require(set.scores.size() == set.members.size(), "a member without a score");
  for (const double score : set.scores) require(!std::isnan(score), "a score that is no number");
}

void check(const dump::stream_content& stream) {
  dump::entry_id last;
  std::size_t texts = 0;
  for (const auto& [id, text_count] : stream.entries) {
    require(id > last && id <= stream.last_id, "ids out of order");
    require(text_count > 0 && text_count % 2 == 0, "an entry that is not pairs");
    last = id;
    texts += text_count;
  }
  require(texts == stream.names_and_values.size(), "texts of no entry");
  for (const dump::stream_content::group& group : stream.groups) {
    for (const dump::stream_content::delivery& pending : group.pending) {
      require(pending.owner < group.consumers.size(), "a pending entry without a consumer");
    }
  }
}

void forget_active_times(dump::content& value) {
  if (auto* const stream = std::get_if<dump::stream_content>(&value)) {
    for (dump::stream_content::group& group : stream->groups) {
      for (auto& consumer : group.consumers) consumer.active_at = consumer.seen_at;
    }
  }
}

}  // namespace payloads
}  // namespace

void check_payload(std::string_view input) {
  dump::text_store store;
  dump::decode(input, store);
  const std::string payload = dump::seal(std::string(input), 14);
  auto decoded = dump::decode(payload, store, std::size_t{256} << 10U);
  if (const auto* const refused = std::get_if<dump::refusal>(&decoded)) {
    return payloads::require(refused->kind == dump::flaw::too_large || !refused->detail.empty(),
                             "a refusal without a reason");
  }
  auto& value = std::get<dump::content>(decoded);
  std::visit([](const auto& held) { payloads::check(held); }, value);

  const std::string encoded = dump::encode(value);
  const auto again = dump::decode(encoded, store);
  payloads::forget_active_times(value);
  const auto* const same = std::get_if<dump::content>(&again);
  payloads::require(same != nullptr && *same == value, "its own payload does not read back");
}

}  // namespace slotwise::test
