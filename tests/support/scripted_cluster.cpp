// Writes the slot maps and redirects of fake nodes.
#include "support/scripted_cluster.hpp"

namespace slotwise::test {
namespace {

std::string integer(int value) { return ':' + std::to_string(value) + "\r\n"; }

}  // namespace

std::string listed(const scripted_node& node) { return listed(node, bulk(node.address().host)); }

std::string listed(const scripted_node& node, const std::string& endpoint,
                   const std::string& details) {
  return array_of({endpoint, integer(node.address().port), bulk(node.id()), details});
}

std::string slots(int first, int last, std::vector<std::string> nodes) {
  nodes.insert(nodes.begin(), {integer(first), integer(last)});
  return array_of(nodes);
}

std::string redirect(std::string_view kind, std::string_view key, const scripted_node& node) {
  return '-' + std::string(kind) + ' ' + std::to_string(to_index(slot_of(key))) + ' ' +
         node.address().to_string() + "\r\n";
}

on_scripted_cluster::on_scripted_cluster() {
  announce({slots(0, 5460, {listed(a)}), slots(5461, 10922, {listed(b)}),
            slots(10923, 16383, {listed(c)})});
}

void on_scripted_cluster::announce(const std::vector<std::string>& entries) {
  for (scripted_node* node : {&a, &b, &c}) node->on("CLUSTER SLOTS", array_of(entries));
}

}  // namespace slotwise::test
