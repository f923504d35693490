// Which slots a cluster scan has covered. Pure bookkeeping.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/slot_holdings.hpp"

namespace slotwise::core {

/// A scan is a series of passes, each a whole SCAN of one server process. A process orders keys by
/// a hash of its own, so a pass finds every key that was there at each of its pages, whatever
/// happened in between. It therefore covers the slots that the node held whole at every page. The
/// others are left for a later pass over whichever node has them then.
///
/// A slot that is being migrated key by key is held whole by nobody. But its keys move one way, so
/// a pass over the source and a later one over the target cover it, if it is the same migration.
class scan_progress {
public:
  /// Nothing if `text` did not come from to_text().
  static std::optional<scan_progress> parse(std::string_view text);
  std::string to_text() const;

  const slot_set& remaining() const noexcept { return remaining_; }
  /// The node whose pass would finish a slot whose source has had its pass, or null.
  const std::string* heir_of(std::size_t slot) const;

  bool in_pass() const noexcept { return pass_.covered.any(); }
  const std::string& pass_node() const noexcept { return pass_.node; }
  const std::string& pass_cursor() const noexcept { return pass_.cursor; }
  const slot_set& covered() const noexcept { return pass_.covered; }
  void drop_pass() { pass_ = {}; }

  /// Takes what a node says between pages. Begins a pass there if there is none, and if that would
  /// cover anything.
  void on_survey(const slot_holdings& node);
  /// Takes what the pass's node said right after a page, and moves on to `next_cursor` if the page
  /// counts. Gives the slots for which it does.
  slot_set on_page(const slot_holdings& node, const std::string& next_cursor);

private:
  struct handover {
    std::string target;
    std::string source_epoch;

    bool operator==(const handover&) const = default;
  };
  using handovers = std::map<std::size_t, handover>;

  struct pass {
    std::string node;
    std::string run;
    std::string epoch;
    std::string cursor;
    slot_set covered;
    handovers exports;  // Of the covered slots.
  };

  static std::optional<handover> export_of(const slot_holdings& node, std::size_t slot);
  static void append(std::string& text, const handovers& slots);
  static bool read(std::string_view text, handovers& slots);
  void narrow(const slot_holdings& node);
  void end_pass();

  slot_set remaining_ = slot_set().set();
  handovers handed_;
  pass pass_;
};

}  // namespace slotwise::core
