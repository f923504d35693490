// Requests that are more than one command.
#include <cstring>

#include <slotwise/detail/request.hpp>

namespace slotwise::detail {
namespace {

std::string why_not_in_transaction(const request& command) {
  const request::rarities* const rare = command.rare();
  if (rare != nullptr && !rare->problem.empty()) return rare->problem;
  if (rare != nullptr && rare->queued > 0) return "a transaction cannot hold another";
  if (rare != nullptr && rare->node) return "name the node of a whole transaction, not of a part";
  if (command.is(proto::flag::all_primaries | proto::flag::node_cursor)) {
    return "a transaction runs on one node, and so cannot hold a command on the whole data set";
  }
  return {};
}

}  // namespace

request request::transaction_of(std::span<const request> commands) {
  request whole(detail::row<"MULTI">());
  const auto append = [&whole](std::string_view bytes) {
    std::memcpy(whole.bytes_.extend(bytes.size()), bytes.data(), bytes.size());
  };
  whole.add("MULTI");
  whole.write_header();
  whole.flags_ = proto::flag::write;
  rarities& rare = whole.own_rarities();
  rare.queued = static_cast<std::uint32_t>(commands.size()) + 1;

  std::vector<std::string_view> keys;
  for (const request& each : commands) {
    if (rare.problem.empty()) rare.problem = why_not_in_transaction(each);
    each.keys(keys);
    rare.keys.insert(rare.keys.end(), keys.begin(), keys.end());
    std::string_view rest = each.wire();
    // By its hash, a script could be missing when the commands before it have already run.
    if (each.rare_ && each.rare_->script) {
      std::string start;
      rest = each.spell_out_script(start);
      append(start);
    }
    append(rest);
  }
  append("*1\r\n$4\r\nEXEC\r\n");

  whole.has_key_ = !rare.keys.empty();
  if (whole.has_key_) whole.slot_ = slot_of(rare.keys.front());
  for (const std::string& key : rare.keys) rare.cross_slot |= slot_of(key) != whole.slot_;
  return whole;
}

request request::of_procedure(const proto::command_info* known_as) {
  constexpr proto::command_flags writes_nothing = proto::flag::readonly | proto::flag::harmless;
  request stand_in(known_as);
  stand_in.flags_ = known_as != nullptr && known_as->has(writes_nothing) ? proto::flag::readonly
                                                                         : proto::flag::write;
  stand_in.own_rarities().procedure = true;
  return stand_in;
}

}  // namespace slotwise::detail
