// HSCAN, SSCAN and ZSCAN. A server's cursor means nothing to another process, which orders the
// elements differently, so the scan starts again when the key is served by one.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "api/text_pieces.hpp"
#include "core/dispatcher.hpp"
#include "core/scan_walk.hpp"

namespace slotwise::core {
namespace {

constexpr std::string_view element_scan_version = "e1";

class element_scan final : public scan_walk {
public:
  element_scan(detail::procedure& host, const detail::scan_terms& terms, std::string_view process,
               std::string_view cursor)
      : scan_walk(host, terms), process_(process), cursor_(cursor) {}

  verdict advance() override {
    const awaiting last = std::exchange(awaiting_, awaiting::nothing);
    if (last == awaiting::nothing) return fetch();
    return last == awaiting::page ? after_page() : after_run();
  }

private:
  enum class awaiting : std::uint8_t { nothing, page, run };

  verdict fetch() {
    awaiting_ = awaiting::page;
    ask_page(cursor_, nullptr);
    return detail::procedure::at_once;
  }

  verdict after_page() {
    if (!fetched().outcome) return back_off(fetched().outcome.error());
    if (cursor_ == "0" && fetched().outcome->next.text() == "0") return hand_over();
    const auto nodes = runner().path().table().all_nodes();
    const auto source = std::ranges::find(nodes, fetched().answered_by, &node::name);
    if (source == nodes.end()) return fetch();
    awaiting_ = awaiting::run;
    ask_run(**source);
    return detail::procedure::at_once;
  }

  // A page counts if one process is known to have been there before it and after it.
  verdict after_run() {
    const auto answer = run();
    if (!answer) return back_off(answer.error());
    const std::string process = answer->empty() ? fetched().answered_by : *answer;
    if (std::exchange(process_, process) == process) return hand_over();
    cursor_ = "0";
    return fetch();
  }

  verdict hand_over() {
    const std::string& next = fetched().outcome->next.text();
    return finish(std::move(fetched().outcome->items),
                  next == "0"
                      ? std::string(detail::scan_end_text)
                      : std::string(element_scan_version) + '/' + next + '/' + process_ + "/.");
  }

  std::string process_;
  std::string cursor_;
  awaiting awaiting_ = awaiting::nothing;
};

}  // namespace

std::unique_ptr<scan_walk> scan_walk::over_elements(detail::procedure& host,
                                                    const detail::scan_terms& terms) {
  if (terms.cursor.text().empty()) return std::make_unique<element_scan>(host, terms, "", "0");
  const auto parts = detail::split(terms.cursor.text(), '/');
  if (parts.size() != 4 || parts[0] != element_scan_version) return nullptr;
  return std::make_unique<element_scan>(host, terms, parts[2], parts[1]);
}

}  // namespace slotwise::core
