// Either subscriber behind one interface, as test_client is for the clients.
#pragma once

#include "support/test_client.hpp"

#include <slotwise/subscriber.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace slotwise {
class async_subscriber;
}

namespace slotwise::test {

/// Must be destroyed before `db` is.
class test_subscriber {
public:
  explicit test_subscriber(test_client& db, const subscriber_options& limits = {});

  result<void> subscribe(std::vector<topic> topics);
  result<void> unsubscribe(std::vector<topic> topics);
  /// Gives up after 30 s, so that a test fails rather than hangs.
  result<message> receive();
  std::optional<message> try_receive();
  void close();

private:
  std::optional<subscriber> blocking_;
  std::shared_ptr<async_subscriber> async_;
};

}  // namespace slotwise::test
