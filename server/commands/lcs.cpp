// The usual table of lengths, of which only one row and a bit for each cell are kept.
#include "server/commands/lcs.hpp"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/values/string_value.hpp"

namespace slotwise::commands {
namespace {

// Valkey's limit. It bounds the time, and keeps the shorter string's length within 16 bits.
constexpr std::size_t max_lcs_cells = values::max_text_bytes / 4;

struct lcs_options {
  bool length = false;
  bool indexes = false;
  bool match_lengths = false;
  std::int64_t min_match = 0;
};

// Bytes that the two strings have in common, and that are adjacent in both.
struct common_run {
  std::size_t in_a;
  std::size_t in_b;
  std::size_t size;
};

std::optional<lcs_options> parse_lcs_options(data_call& call) {
  lcs_options options;
  for (std::size_t at = 3; at < call.words.size(); ++at) {
    const std::string_view word = call.words[at];
    if (is_keyword(word, "len")) {
      options.length = true;
    } else if (is_keyword(word, "idx")) {
      options.indexes = true;
    } else if (is_keyword(word, "withmatchlen")) {
      options.match_lengths = true;
    } else if (is_keyword(word, "minmatchlen") && at + 1 < call.words.size()) {
      const auto size = integer_argument(call.reply, call.words[++at]);
      if (!size) return std::nullopt;
      options.min_match = *size;
    } else {
      return refuse(call.reply, errors::syntax);
    }
  }
  if (options.length && options.indexes) {
    return refuse(call.reply, "ERR If you want both the length and indexes, please just use IDX.");
  }
  return options;
}

// From the last to the first. Among subsequences of one length, it finds the one that Valkey does.
std::vector<common_run> common_runs(std::string_view a, std::string_view b) {
  if (a.empty() || b.empty()) return {};
  std::vector<std::uint16_t> row(b.size());
  std::vector<bool> above_is_longer(a.size() * b.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::uint16_t left = 0;
    std::uint16_t diagonal = 0;
    for (std::size_t j = 0; j < b.size(); ++j) {
      if (row[j] > left) above_is_longer[i * b.size() + j] = true;
      left = a[i] == b[j] ? static_cast<std::uint16_t>(diagonal + 1) : std::max(left, row[j]);
      diagonal = std::exchange(row[j], left);
    }
  }

  std::vector<common_run> runs;
  for (std::size_t i = a.size(), j = b.size(); i > 0 && j > 0;) {
    if (a[i - 1] != b[j - 1]) {
      --(above_is_longer[(i - 1) * b.size() + j - 1] ? i : j);
      continue;
    }
    if (runs.empty() || runs.back().in_a != i || runs.back().in_b != j) runs.emplace_back();
    runs.back() = {--i, --j, runs.back().size + 1};
  }
  return runs;
}

void reply_with_runs(reply_writer& reply, std::vector<common_run> runs,
                     const lcs_options& options) {
  std::erase_if(runs, [&](common_run run) { return std::cmp_less(run.size, options.min_match); });
  reply.array(runs.size());
  for (const common_run& run : runs) {
    reply.array(options.match_lengths ? 3 : 2);
    for (const std::size_t first : {run.in_a, run.in_b}) {
      reply.array(2);
      reply.natural(first);
      reply.natural(first + run.size - 1);
    }
    if (options.match_lengths) reply.natural(run.size);
  }
}

}  // namespace

void longest_common_subsequence(data_call& call) {
  for (const std::string_view key : call.words.subspan(1, 2)) {
    if (const auto info = call.data.find(key); info && info->type != storage::value_type::string) {
      return call.reply.error("ERR The specified keys must contain string values");
    }
  }
  const auto options = parse_lcs_options(call);
  if (!options) return;
  const values::string_value first(call.data, call.data.read(call.words[1]));
  const values::string_value second(call.data, call.data.read(call.words[2]));
  if (call.data.incomplete()) return;
  if ((first.size() + 1) * (second.size() + 1) > max_lcs_cells) {
    return call.reply.error(
        "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
  }

  std::string joined_a;
  std::string joined_b;
  const std::string_view a = first.view(joined_a);
  const std::vector<common_run> runs = common_runs(a, second.view(joined_b));
  std::string common;
  for (const common_run& run : std::views::reverse(runs)) common += a.substr(run.in_a, run.size);

  if (options->length) return call.reply.integer(std::ssize(common));
  if (!options->indexes) return call.reply.string(common);
  call.reply.map(2);
  reply_with_runs(call.reply.key("matches"), runs, *options);
  call.reply.key("len").integer(std::ssize(common));
}

}  // namespace slotwise::commands
