// Serves a client's metrics, and prints their names.
#include <iostream>

#include <slotwise/client.hpp>
#include <slotwise/prometheus.hpp>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto db = slotwise::client::connect(argv[1]);
  const auto metrics = slotwise::metrics_server::start("127.0.0.1:0", db->stats());
  for (const auto& family : metrics->collector().Collect()) std::cout << family.name << '\n';
}
