// The steps and the retries that all scans share.
#include "core/scan_walk.hpp"

#include <algorithm>

#include <slotwise/proto/text.hpp>

#include "core/dispatcher.hpp"

namespace slotwise {

bool decoder<scan_page<std::string>>::decode(resp::view from, scan_page<std::string>& to) {
  if (from.size() != 2 || !proto::parse_number<std::uint64_t>(from[0].text())) return false;
  to.next = scan_cursor(std::string(from[0].text()));
  return decoder<std::vector<std::string>>::decode(from[1], to.items);
}

namespace core {
namespace {

using namespace std::chrono_literals;

bool may_pass(const error& failure) {
  switch (failure.kind()) {
    case errc::timeout:
    case errc::unavailable:
    case errc::connection_lost:
    case errc::no_owner:
    case errc::redirect_loop: return true;
    case errc::server_error: return classify(failure.cause()).has_value();
    default: return false;
  }
}

}  // namespace

// A patient scan must not spend all of its time on a frozen node whose successor has been named.
std::chrono::nanoseconds scan_walk::patience() const {
  const duration first = host_.path().shared().settings.timeout;
  return first * (1U << std::min(timeouts_, 8U));
}

void scan_walk::ask_page(std::string_view cursor, node* target) {
  std::vector<std::string_view> words{terms_.command};
  if (terms_.key) words.emplace_back(*terms_.key);
  words.push_back(cursor);
  if (terms_.pattern) words.insert(words.end(), {"MATCH", *terms_.pattern});
  if (terms_.type) words.insert(words.end(), {"TYPE", *terms_.type});
  ask(fetched_, cmd::call<scan_page<std::string>>(words, "COUNT", terms_.count), target);
}

void scan_walk::ask_run(node& target) {
  ask(info_, cmd::call<std::string>("INFO", "server"), &target);
}

result<std::string> scan_walk::run() const {
  if (info_.outcome) return std::string(proto::info_field(*info_.outcome, "run_id"));
  const error& failure = info_.outcome.error();
  if (failure.kind() == errc::server_error && !may_pass(failure)) return std::string();
  return failure;
}

scan_walk::verdict scan_walk::back_off(const error& cause) {
  const duration delay = backoff(5ms, 250ms, setbacks_++, host_.path().shared().random());
  if (!may_pass(cause)) return host_.give_up(cause);
  host_.path().request_refresh();
  if (!host_.has_time_for(delay)) return host_.give_up(cause);
  if (cause.kind() == errc::timeout) ++timeouts_;
  host_.progress.last_failure = cause;
  return delay;
}

scan_walk::verdict scan_walk::finish(std::vector<std::string> items, std::string next_cursor) {
  page = scan_page<std::string>{std::move(items), scan_cursor(std::move(next_cursor))};
  return detail::procedure::finished;
}

}  // namespace core

namespace detail {

scan_procedure::scan_procedure(job& owner, const scan_terms& terms)
    : procedure(owner, proto::find_command(terms.command), terms.overrides), terms_(terms) {}

scan_procedure::~scan_procedure() = default;

procedure::verdict scan_procedure::advance() {
  if (terms_.cursor.finished()) {
    keep({{}, terms_.cursor});
    return finished;
  }
  if (!walk_) {
    walk_ = terms_.key ? core::scan_walk::over_elements(*this, terms_)
                       : core::scan_walk::over_keys(*this, terms_);
  }
  if (!walk_) {
    return give_up({errc::invalid_command,
                    "the cursor is damaged, or belongs to another kind of scan: start again"});
  }
  const verdict next = walk_->advance();
  if (!walk_->page || keep(std::move(*walk_->page))) return next;
  return give_up({errc::unexpected_reply,
                  "the page does not hold what was scanned for",
                  {},
                  delivery::executed});
}

}  // namespace detail
}  // namespace slotwise
