// The rules by which a pass covers slots, and the text of a cluster scan's cursor.
#include "core/scan_progress.hpp"

#include <algorithm>
#include <utility>

#include <slotwise/proto/text.hpp>

#include "api/text_pieces.hpp"

namespace slotwise::core {
namespace {

constexpr std::string_view key_scan_version = "k1";

void append_runs(std::string& text, const slot_set& slots) {
  for (std::size_t first = 0; first < slot_count; ++first) {
    if (!slots[first]) continue;
    std::size_t last = first;
    while (last + 1 < slot_count && slots[last + 1]) ++last;
    text += std::to_string(first) + (last > first ? '-' + std::to_string(last) : "") + ',';
    first = last;
  }
}

bool read_runs(std::string_view text, slot_set& slots) {
  slots.reset();
  const auto runs = detail::split(text, ',');
  return runs.size() <= slot_count &&
         std::ranges::all_of(runs, [&](std::string_view run) { return add_slot_run(slots, run); });
}

}  // namespace

const std::string* scan_progress::heir_of(std::size_t slot) const {
  const auto found = handed_.find(slot);
  return found != handed_.end() ? &found->second.target : nullptr;
}

std::optional<scan_progress::handover> scan_progress::export_of(const slot_holdings& node,
                                                                std::size_t slot) {
  const auto found = node.exporting.find(slot);
  if (found == node.exporting.end()) return std::nullopt;
  return handover{found->second, node.epoch};
}

void scan_progress::on_survey(const slot_holdings& node) {
  // Its migration has ended, or was given up, or is another one by now.
  std::erase_if(handed_, [&](const auto& entry) {
    return node.owned[entry.first] && export_of(node, entry.first) != entry.second;
  });
  if (in_pass()) return;
  pass_ = {node.id, node.run, node.epoch, "0", remaining_, {}};
  for (const auto& [slot, heir] : handed_) {
    if (heir.target != node.id) pass_.covered.reset(slot);
  }
  narrow(node);
}

void scan_progress::narrow(const slot_holdings& node) {
  slot_set held = node.owned;
  for (const auto& [slot, source_epoch] : node.importing) {
    const auto found = handed_.find(slot);
    if (found != handed_.end() && found->second == handover{node.id, source_epoch}) held.set(slot);
  }
  // Keys that had left may be back, in a place that the pass has gone by.
  for (const auto& [slot, heir] : pass_.exports) {
    if (export_of(node, slot) != heir) held.reset(slot);
  }
  pass_.covered &= held;
  pass_.exports.clear();
  for (const auto& [slot, target] : node.exporting) {
    if (pass_.covered[slot]) pass_.exports.emplace(slot, handover{target, node.epoch});
  }
}

slot_set scan_progress::on_page(const slot_holdings& node, const std::string& next_cursor) {
  if (node.id != pass_.node || node.run != pass_.run) {
    drop_pass();
    return {};
  }
  narrow(node);
  // A slot may have been away for the page, and have come back just before the node spoke.
  if (std::exchange(pass_.epoch, node.epoch) != node.epoch) return {};
  const slot_set counted = pass_.covered;
  pass_.cursor = next_cursor;
  if (next_cursor == "0") end_pass();
  return counted;
}

void scan_progress::end_pass() {
  std::erase_if(handed_, [this](const auto& entry) { return pass_.covered[entry.first]; });
  for (const auto& [slot, heir] : pass_.exports) pass_.covered.reset(slot);
  handed_.merge(pass_.exports);
  remaining_ &= ~pass_.covered;
  drop_pass();
}

void scan_progress::append(std::string& text, const handovers& slots) {
  for (const auto& [slot, heir] : slots) {
    text += std::to_string(slot) + '=' + heir.target + '=' + heir.source_epoch + ',';
  }
}

bool scan_progress::read(std::string_view text, handovers& slots) {
  for (const std::string_view entry : detail::split(text, ',')) {
    const auto parts = detail::split(entry, '=');
    if (parts.size() != 3) return false;
    const auto slot = proto::parse_number<std::size_t>(parts.front());
    if (!slot || *slot >= slot_count) return false;
    slots[*slot] = {std::string(parts[1]), std::string(parts[2])};
  }
  return true;
}

// Nodes appear by id alone: a cursor may come from anywhere, and must not make the client dial.
std::string scan_progress::to_text() const {
  std::string text = std::string(key_scan_version) + '/';
  append_runs(text, remaining_);
  append(text += '/', handed_);
  text += '/' + pass_.node + '/' + pass_.run + '/' + pass_.epoch + '/' + pass_.cursor + '/';
  append_runs(text, pass_.covered);
  append(text += '/', pass_.exports);
  return text + "/.";  // So that a cursor which was cut short is refused.
}

std::optional<scan_progress> scan_progress::parse(std::string_view text) {
  scan_progress parsed;
  if (text.empty()) return parsed;
  const auto field = [&text] {
    const auto [first, rest] = detail::cut(text, '/');
    text = rest;
    return first;
  };
  if (field() != key_scan_version || !read_runs(field(), parsed.remaining_) ||
      !read(field(), parsed.handed_)) {
    return std::nullopt;
  }
  pass& present = parsed.pass_;
  present.node = field();
  present.run = field();
  present.epoch = field();
  present.cursor = field();
  const bool sound =
      read_runs(field(), present.covered) && read(field(), present.exports) && text == ".";
  return sound ? std::optional(std::move(parsed)) : std::nullopt;
}

}  // namespace slotwise::core
