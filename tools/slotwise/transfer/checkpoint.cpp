// The state file is a line of JSON, which is replaced whole when it is saved.
#include "transfer/checkpoint.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>
#include <xxhash.h>
#include <nlohmann/json.hpp>

#include <slotwise/local/files.hpp>

#include "json_output.hpp"
#include "random_id.hpp"

namespace slotwise::program::transfer {
namespace {

constexpr const char* state_format = "slotwise-import-state";
constexpr int state_version = 1;
constexpr std::size_t max_open_pages = 256;
constexpr std::size_t max_problem_bytes = std::size_t{256} << 10U;

std::size_t weight_of(const word_vector& keys) {
  std::size_t bytes = 0;
  for (const std::string& key : keys) bytes += key.size() + 8;
  return bytes;
}

word_vector sorted_nodes(const database& servers) {
  word_vector nodes;
  for (const address& node : servers.nodes()) nodes.push_back(node.to_string());
  std::ranges::sort(nodes);
  return nodes;
}

std::string name_side(const database& servers) {
  return fmt::format("{}/{}", sorted_nodes(servers).at(0), servers.number());
}

std::filesystem::path default_state_file(const database& source, const database& target) {
  return fmt::format("slotwise-import-{:08x}.state", id_of_pair(source, target));
}

}  // namespace

std::uint32_t id_of_pair(const database& source, const database& target) {
  const std::string sides = name_side(source) + ' ' + name_side(target);
  return XXH32(sides.data(), sides.size(), 0);
}

checkpoint::side_identity checkpoint::identify(database& servers) {
  return {servers.number(), sorted_nodes(servers)};
}

checkpoint::checkpoint(const std::filesystem::path& file, database& source, database& target)
    : source_(identify(source)),
      target_(identify(target)),
      target_runs_(target.primary_runs()),
      file_(file.empty() ? default_state_file(source, target) : file),
      written_(file_.string() + ".keys", "another import is using " + file_.string()),
      resumed_(std::filesystem::exists(file_)),
      job_(random_id()) {
  if (resumed_) {
    load();
  } else {
    written_.clear();
  }
}

checkpoint::~checkpoint() {
  std::error_code ignored;
  if (!std::filesystem::exists(file_, ignored)) std::filesystem::remove(written_.file(), ignored);
}

void checkpoint::load() {
  const auto refusal = [&](std::string_view why) {
    return std::runtime_error(fmt::format(
        "{} {}: remove it to start over, or name another file with --state", file_.string(), why));
  };
  // Nodes may have come and gone since.
  const auto is_of = [](const json& saved, const side_identity& now) {
    const word_vector nodes = saved.at("nodes");
    return saved.at("database") == now.number &&
           std::ranges::find_first_of(nodes, now.nodes) != nodes.end();
  };
  try {
    const json state = json::parse(local::read_file(file_));
    if (state.at("format") != state_format) throw refusal("is not the state of an import");
    if (state.at("version") != state_version) throw refusal("is from another version of slotwise");
    if (!is_of(state.at("source"), source_) || !is_of(state.at("target"), target_)) {
      throw refusal("is of an import between other servers");
    }
    has_same_primaries_ = state.value("target_runs", word_vector()) == target_runs_;
    job_ = state.at("job");
    keys_done_ = state.at("keys_done");
    cursor_ = state.at("cursor");
    for (const json& key : state.at("problems")) {
      const auto bytes = key.get<std::vector<std::uint8_t>>();
      problems_.emplace_back(bytes.begin(), bytes.end());
    }
  } catch (const json::exception&) {
    throw refusal("is damaged, or is not the state of an import");
  }
}

void checkpoint::start_over() {
  cursor_.clear();
  keys_done_ = 0;
  problems_.clear();
}

void checkpoint::save() {
  const auto describe_side = [](const side_identity& identity) {
    return json{{"database", identity.number}, {"nodes", identity.nodes}};
  };
  const std::scoped_lock lock(mutex_);
  json state{{"format", state_format},           {"version", state_version},
             {"source", describe_side(source_)}, {"target", describe_side(target_)},
             {"target_runs", target_runs_},      {"job", job_},
             {"keys_done", keys_done_},          {"cursor", cursor_},
             {"problems", json::array()}};
  for (const std::string& key : problems_) {
    state["problems"].push_back(std::vector<std::uint8_t>(key.begin(), key.end()));
  }
  local::write_file(file_, state.dump(-1, ' ', true, json::error_handler_t::replace) + '\n');
}

void checkpoint::remove() { std::filesystem::remove(file_); }

bool checkpoint::has_room() {
  const std::scoped_lock lock(mutex_);
  return pages_.size() < max_open_pages;
}

void checkpoint::open(const page& next) {
  const std::scoped_lock lock(mutex_);
  pages_.push_back({.cursor_after = next.cursor_after, .keys = next.keys.size()});
}

void checkpoint::note_problem(const page& whole, const std::string& key) {
  const std::scoped_lock lock(mutex_);
  find(whole).problems.push_back(key);
}

void checkpoint::close(const page& done) {
  const std::scoped_lock lock(mutex_);
  find(done).is_done = true;
  for (; !pages_.empty() && pages_.front().is_done; pages_.pop_front(), ++first_page_) {
    const open_page& oldest = pages_.front();
    if (first_page_ == 0) problems_.clear();  // An earlier run's, which that page tried again.
    is_stuck_ =
        is_stuck_ || (first_page_ > 0 && !oldest.problems.empty() &&
                      weight_of(problems_) + weight_of(oldest.problems) > max_problem_bytes);
    if (is_stuck_) continue;
    problems_.insert(problems_.end(), oldest.problems.begin(), oldest.problems.end());
    cursor_ = oldest.cursor_after;
    keys_done_ += oldest.keys - oldest.problems.size();
  }
}

}  // namespace slotwise::program::transfer
