// A short story told with typed commands. Each is run through both clients in both protocols, and
// all of them together show which commands have a builder.
#pragma once

#include "support/checks.hpp"
#include "support/test_client.hpp"

#include <slotwise/local/server.hpp>

#include <map>
#include <optional>
#include <set>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace slotwise::test {

using namespace std::chrono_literals;
using strings = std::vector<std::string>;
using string_set = std::set<std::string>;
using string_map = std::map<std::string, std::string>;
using std::nullopt;

/// What a scenario runs its commands through. Every reply crosses the client as a `reply` and is
/// decoded here, which spares compiling both clients for each type of result.
class stage {
public:
  /// `home` is the server of the keys that are tagged `{t}`.
  stage(test_client db, local::server& home) : db_(std::move(db)), home_(home) {}

  template <class T>
  result<T> attempt(const command<T>& what) {
    const result<resp::view> answer = fetch(what.template as<reply>());
    if (!answer) return answer.error();
    result<T> decoded;
    detail::decode_into(decoded, *answer, {});
    return decoded;
  }

  /// Throws if it fails.
  template <class T>
  T run(const command<T>& what) {
    return attempt(what).value();
  }

  template <class T>
  void expect(const command<T>& what, const std::type_identity_t<T>& expected,
              std::source_location where = std::source_location::current()) {
    const result<T> outcome = attempt(what);
    if (!outcome || *outcome != expected) report(outcome ? nullptr : &outcome.error(), where);
  }

  /// For the members of a set, which come in any order.
  void expect_members(const command<strings>& what, const string_set& expected,
                      std::source_location where = std::source_location::current()) {
    expect(what.as<std::multiset<std::string>>(), {expected.begin(), expected.end()}, where);
  }

  test_client& client() { return db_; }
  local::server& home() const { return home_; }

private:
  /// Valid until the next one.
  result<resp::view> fetch(const command<reply>& what);
  void lay_out(const reply& value);
  void report(const error* failure, std::source_location where) const;

  test_client db_;
  local::server& home_;
  std::vector<resp::token> tokens_;
  std::string text_;
};

/// The oldest servers that have a scenario's commands.
struct since {
  using version = std::pair<int, int>;
  static constexpr version never{99, 0};

  version valkey;
  version redis;
  bool our_server = false;
  bool standalone_only = false;

  bool includes(const local::engine& engine) const;
};

inline constexpr since everywhere{.our_server = true};
inline constexpr since all_but_our_server{};

struct scenario {
  const char* name;
  since needs;
  void (*play)(stage& db);
};

std::vector<scenario>& all_scenarios();

/// Whether `time` is that of something that was given an hour during this scenario.
bool is_about_an_hour(const time_to_live& time);

}  // namespace slotwise::test

/// Defines a scenario, whose body has a `stage& db`. The keys of one command are tagged `{t}`.
#define SLOTWISE_SCENARIO(name, ...)                                                        \
  void name(stage& db);                                                                     \
  const bool name##_listed = (all_scenarios().push_back({#name, __VA_ARGS__, name}), true); \
  void name(stage& db)
