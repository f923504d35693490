// The one place that decides about retries.
#include "core/retry.hpp"

#include <algorithm>
#include <array>

namespace slotwise::core {
namespace {

using namespace std::chrono_literals;

// A MOVED and then an ASK is an ordinary path. Beyond that, nodes disagree and need time.
constexpr unsigned prompt_redirects = 2;
constexpr unsigned max_redirects = 16;
constexpr unsigned max_retries = 64;

std::optional<retry_plan> plan_redirect(const retry_facts& facts) {
  if (facts.redirects >= max_redirects) return std::nullopt;
  if (facts.redirects < prompt_redirects) return retry_plan{};
  return retry_plan{backoff(1ms, 100ms, facts.redirects - prompt_redirects, facts.chance), false};
}

std::optional<retry_plan> plan_without_deadline(const retry_facts& facts) {
  const auto after = [&](duration first, duration limit) {
    return retry_plan{backoff(first, limit, facts.retries, facts.chance), true};
  };
  switch (facts.cause) {
    case setback::moved:
    case setback::ask: return plan_redirect(facts);
    case setback::try_again: return after(2ms, 100ms);
    case setback::node_busy:
      return facts.other_copy && facts.retries < 2 ? retry_plan{} : after(10ms, 250ms);
    case setback::cluster_down:
    case setback::read_only:
    case setback::logged_out: return after(10ms, 250ms);
    case setback::no_script: return std::nullopt;
    case setback::lost:
      if (!facts.repeatable) return std::nullopt;
      return facts.retries == 0 ? retry_plan{0ms, !facts.other_copy} : after(5ms, 250ms);
  }
  return std::nullopt;
}

bool is_in_a_servers_words(std::string_view error_text) noexcept {
  constexpr std::array<std::string_view, 9> phrases = {
      "TRYAGAIN Multiple keys request",  " is loading the dataset",
      " is busy running a script",       "MASTERDOWN Link with ",
      "CLUSTERDOWN The cluster is down", "CLUSTERDOWN Hash slot not served",
      "READONLY You can't write",        "READONLY Can not run script",
      "NOAUTH Authentication required"};
  const auto is_there = [&](auto phrase) {
    return error_text.find(phrase) != std::string_view::npos;
  };
  return std::ranges::any_of(phrases, is_there);
}

}  // namespace

std::optional<setback> classify(std::string_view error_text, bool of_script) noexcept {
  // A script passes on the errors of the commands that it calls, and may have written before.
  if (error_text.find(" script: ") != std::string_view::npos) return std::nullopt;
  // What made a node refuse EXEC itself.
  constexpr std::string_view aborted = "EXECABORT Transaction discarded because of: ";
  if (error_text.starts_with(aborted)) error_text.remove_prefix(aborted.size());
  if (error_text.starts_with("NOSCRIPT No matching script")) return setback::no_script;
  const auto word = error_text.substr(0, error_text.find(' '));
  if (word == "MOVED") return setback::moved;
  if (word == "ASK") return setback::ask;
  if (of_script && !is_in_a_servers_words(error_text)) return std::nullopt;
  if (word == "TRYAGAIN") return setback::try_again;
  if (word == "LOADING" || word == "BUSY" || word == "MASTERDOWN") return setback::node_busy;
  if (word == "CLUSTERDOWN") return setback::cluster_down;
  if (word == "READONLY") return setback::read_only;
  if (word == "NOAUTH") return setback::logged_out;
  return std::nullopt;
}

std::optional<retry_plan> plan_retry(const retry_facts& facts) noexcept {
  if (facts.pinned || facts.retries >= max_retries) return std::nullopt;
  const auto plan = plan_without_deadline(facts);
  // Failing now, with the real cause, serves the caller better than sleeping into a timeout.
  return plan && plan->delay < facts.remaining ? plan : std::nullopt;
}

duration backoff(duration first, duration limit, unsigned doublings, double chance) noexcept {
  duration delay = first;
  for (; doublings > 0 && delay < limit; --doublings) delay *= 2;
  return std::chrono::duration_cast<duration>(std::min(delay, limit) * (1 - 0.4 * chance));
}

}  // namespace slotwise::core
