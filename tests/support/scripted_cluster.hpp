// A fixture of three fake nodes, and the means to write their slot maps.
#pragma once

#include "support/checks.hpp"
#include "support/scripted_node.hpp"
#include "support/test_client.hpp"

#include <slotwise/local/wait.hpp>

#include <string>
#include <vector>

namespace slotwise::test {

using namespace std::chrono_literals;
using local::eventually;

/// A node as `CLUSTER SLOTS` gives it. `endpoint` and `details` are RESP.
std::string listed(const scripted_node& node);
std::string listed(const scripted_node& node, const std::string& endpoint,
                   const std::string& details = "%0\r\n");

/// An entry of `CLUSTER SLOTS`: a run of slots, and its `listed` nodes with the primary first.
std::string slots(int first, int last, std::vector<std::string> nodes);

/// A `MOVED` or `ASK` error that sends `key` to `node`.
std::string redirect(std::string_view kind, std::string_view key, const scripted_node& node);

/// At first `a`, `b` and `c` are primaries of a third of the slots each.
class on_scripted_cluster : public ::testing::Test {
protected:
  on_scripted_cluster();

  /// Makes all three answer `CLUSTER SLOTS` with these entries.
  void announce(const std::vector<std::string>& entries);

  // Keys in the first, second and last third of the slots.
  static constexpr std::string_view key_of_a = "bar";
  static constexpr std::string_view key_of_b = "user:1";
  static constexpr std::string_view key_of_c = "foo";

  scripted_node a{"a"};
  scripted_node b{"b"};
  scripted_node c{"c"};
  options settings = patient_options(a.address());
};

}  // namespace slotwise::test
