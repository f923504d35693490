// A page of a cluster scan: finding the node to ask, and asking it for keys and for its slots.
#include <map>

#include "core/dispatcher.hpp"
#include "core/scan_progress.hpp"
#include "core/scan_walk.hpp"

namespace slotwise::core {
namespace {

class key_scan final : public scan_walk {
public:
  key_scan(detail::procedure& host, const detail::scan_terms& terms, scan_progress&& so_far)
      : scan_walk(host, terms), so_far_(std::move(so_far)) {}

  verdict advance() override {
    if (!asked_) return ask_next();
    const address from = *std::exchange(asked_, std::nullopt);
    if (paged_ && !fetched().outcome) return wait(fetched().outcome.error());
    const auto holdings = holdings_of(from);
    if (!holdings) return wait(holdings.error());
    whereabouts_.insert(holdings->targets.begin(), holdings->targets.end());
    whereabouts_[holdings->id] = from;
    if (paged_) return after_page(*holdings);
    so_far_.on_survey(*holdings);
    return ask_next();
  }

private:
  const topology& map() const { return *runner().path().table().snapshot(); }

  // Servers outside a cluster have no ids.
  std::string name_of(const node_info& info) const {
    return map().clustered() ? info.id.text : info.endpoint.to_string();
  }

  // A shard that is importing its first slot is in no map, and is known only from its source.
  std::optional<address> locate(const std::string& id) const {
    for (const shard& each : map().shards()) {
      if (name_of(each.primary) == id) return each.primary.endpoint;
    }
    const auto found = whereabouts_.find(id);
    return found != whereabouts_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::optional<std::size_t> first_with_owner(const slot_set& slots) const {
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
      if (slots[slot] && owner_of(slot) != nullptr) return slot;
    }
    return std::nullopt;
  }
  const shard* owner_of(std::size_t slot) const {
    return map().owner(static_cast<hash_slot>(slot));
  }

  verdict ask_next() {
    if (so_far_.in_pass()) {
      if (const auto where = locate(so_far_.pass_node())) return ask_node(*where, true);
      const auto slot = first_with_owner(so_far_.covered());
      if (slot && surveys_++ == 0) return ask_node(owner_of(*slot)->primary.endpoint, false);
      so_far_.drop_pass();
      surveys_ = 0;
    }
    if (so_far_.remaining().none()) return finish({}, std::string(detail::scan_end_text));
    const auto slot = first_with_owner(so_far_.remaining());
    if (!slot) return wait({errc::no_owner, "no node serves the slots that are left to scan"});

    const address& owner = owner_of(*slot)->primary.endpoint;
    if (surveys_++ == 0) return ask_node(owner, false);
    const std::string* const heir = so_far_.heir_of(*slot);
    if (const auto where = heir != nullptr ? locate(*heir) : std::nullopt; where && surveys_ == 2) {
      return ask_node(*where, false);
    }
    return wait({errc::unavailable,
                 heir != nullptr ? "it is migrating slot " + std::to_string(*slot) +
                                       " to a node that is not importing it: finish or undo that"
                                 : "it does not hold slot " + std::to_string(*slot) +
                                       ", though the slot map says so",
                 owner.to_string()});
  }

  // What the node says of itself follows the page on the same connection, and so vouches for it.
  verdict ask_node(const address& endpoint, bool for_page) {
    node* const target = runner().path().table().find_or_add(endpoint);
    if (target == nullptr) return wait({errc::unavailable, "too many nodes are outside the map"});
    asked_ = endpoint;
    paged_ = for_page;
    clustered_ = map().clustered();
    if (for_page) ask_page(so_far_.pass_cursor(), target);
    if (clustered_) ask(nodes_, cmd::call<std::string>("CLUSTER", "NODES"), target);
    ask_run(*target);
    return detail::procedure::at_once;
  }

  result<slot_holdings> holdings_of(const address& from) const {
    if (clustered_ && !nodes_.outcome) return nodes_.outcome.error();
    auto holdings = clustered_ ? slot_holdings::parse(*nodes_.outcome) : by_the_map(from);
    if (!holdings) {
      return error(errc::unexpected_reply, "its CLUSTER NODES does not tell its own slots",
                   from.to_string(), delivery::executed);
    }
    auto process = run();
    if (!process) return process.error();
    holdings->run = std::move(*process);
    return std::move(*holdings);
  }

  slot_holdings by_the_map(const address& server) const {
    slot_holdings holdings{.id = server.to_string()};
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
      const shard* const owner = owner_of(slot);
      holdings.owned[slot] = owner != nullptr && owner->primary.endpoint == server;
    }
    return holdings;
  }

  verdict after_page(const slot_holdings& holdings) {
    scan_page<std::string>& found = *fetched().outcome;
    const slot_set counted = so_far_.on_page(holdings, found.next.text());
    if (counted.none()) {
      surveys_ = 0;
      return ask_next();
    }
    if (clustered_) {
      std::erase_if(found.items,
                    [&](const std::string& key) { return !counted[to_index(slot_of(key))]; });
    }
    return finish(std::move(found.items), so_far_.remaining().none()
                                              ? std::string(detail::scan_end_text)
                                              : so_far_.to_text());
  }

  verdict wait(const error& cause) {
    surveys_ = 0;
    whereabouts_.clear();
    return back_off(cause);
  }

  scan_progress so_far_;
  std::map<std::string, address> whereabouts_;  // By id, of the nodes met on the way to this page.
  detail::step<std::string> nodes_;
  std::optional<address> asked_;  // In the round that is under way.
  bool paged_ = false;
  bool clustered_ = true;
  unsigned surveys_ = 0;  // First the slot's owner is asked, and then its heir.
};

}  // namespace

std::unique_ptr<scan_walk> scan_walk::over_keys(detail::procedure& host,
                                                const detail::scan_terms& terms) {
  auto so_far = scan_progress::parse(terms.cursor.text());
  return so_far ? std::make_unique<key_scan>(host, terms, std::move(*so_far)) : nullptr;
}

}  // namespace slotwise::core
