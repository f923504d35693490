// Runs a scenario's commands, and shows the reply that it did not expect.
#include "integration/typed/scenario.hpp"

namespace slotwise::test {
namespace {

std::string sketch(resp::view value) {
  if (value.is_null()) return "null";
  if (value.kind() == resp::type::integer) return std::to_string(value.integer());
  if (!value.is_aggregate()) return ::testing::PrintToString(value.text());
  std::string all = "[ ";
  for (const resp::view element : value) all += sketch(element) + ' ';
  return all + ']';
}

}  // namespace

result<resp::view> stage::fetch(const command<reply>& what) {
  const result<reply> answer = db_.exec(what);
  if (!answer) return answer.error();
  tokens_.clear();
  text_.clear();
  lay_out(*answer);
  return resp::view(tokens_.data(), text_.data());
}

void stage::lay_out(const reply& value) {
  const std::size_t at = tokens_.size();
  tokens_.push_back({value.kind(), 0, value.integer()});
  for (const reply& element : value.elements()) lay_out(element);
  resp::token& own = tokens_[at];
  if (own.is_aggregate()) {
    own.size = static_cast<std::uint32_t>(value.elements().size());
    own.value = static_cast<std::int64_t>(tokens_.size() - at - 1);
  } else if (!value.text().empty()) {
    own.size = static_cast<std::uint32_t>(value.text().size());
    own.value = static_cast<std::int64_t>(text_.size());
    text_ += value.text();
  }
}

void stage::report(const error* failure, std::source_location where) const {
  ADD_FAILURE_AT(where.file_name(), static_cast<int>(where.line()))
      << (failure != nullptr ? failure->message()
                             : "the reply was " + sketch({tokens_.data(), text_.data()}));
}

bool since::includes(const local::engine& engine) const {
  if (engine.is_slotwise()) return our_server && !standalone_only;
  const version oldest = engine.is_valkey() ? valkey : redis;
  return engine.at_least(oldest.first, oldest.second);
}

std::vector<scenario>& all_scenarios() {
  static std::vector<scenario> all;
  return all;
}

bool is_about_an_hour(const time_to_live& time) {
  return time.remaining > 50min && time.remaining < 61min;
}

}  // namespace slotwise::test
