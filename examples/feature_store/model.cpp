// A model that has 100 ms to fetch a user's 200 features and score them.
#include "model.hpp"

#include <cmath>
#include <optional>
#include <string>

namespace feature_store {
namespace {

namespace cmd = slotwise::cmd;
using number = std::optional<double>;

constexpr std::size_t segments = 16;

// No hash tag, so each prediction needs every shard.
std::string feature_key(std::size_t user, std::size_t feature) {
  return "feature:" + std::to_string(user) + ':' + std::to_string(feature);
}

std::string segment_key(std::size_t segment) { return "segment:" + std::to_string(segment); }

/// Stands in for learnt values, from -1 to 1.
double made_up(std::size_t seed) { return std::sin(static_cast<double>(seed * seed)); }

}  // namespace

void load_features(slotwise::client& db) {
  slotwise::batch<void> writes;
  const auto store = [&](const std::string& key, double value) {
    writes.add(cmd::set(key, std::to_string(value), std::chrono::hours(1)));
  };
  for (std::size_t user = 0; user < users; ++user) {
    for (std::size_t feature = 0; feature < features_per_user; ++feature) {
      store(feature_key(user, feature), made_up((user * features_per_user) + feature));
    }
  }
  for (std::size_t segment = 0; segment < segments; ++segment) {
    store(segment_key(segment), made_up(segment));
  }
  for (const auto& written : db.exec(writes.timeout(std::chrono::seconds(30)))) written.value();
}

prediction predict(slotwise::client& db, std::size_t user) {
  prediction made;
  const auto or_default = [&](const slotwise::result<number>& fetched) {
    if (fetched && fetched->has_value()) return **fetched;
    ++made.defaults_used;
    return 0.0;
  };

  // One write to each node, one deadline, and a result for each key: a sick shard costs only the
  // features that it holds.
  slotwise::batch<number> features;
  for (std::size_t feature = 0; feature < features_per_user; ++feature) {
    features.add(cmd::get(feature_key(user, feature)).as<number>());
  }
  double sum = 0;
  for (std::size_t feature = 0; const auto& value : db.exec(features)) {
    sum += made_up(++feature) * or_default(value);
  }

  // Which key to read next depends on the features, so this cannot be part of the batch.
  const auto segment = static_cast<std::size_t>(std::lround(sum)) % segments;
  const double bias = or_default(db.exec(cmd::get(segment_key(segment)).as<number>()));

  made.score = 1 / (1 + std::exp(-(sum + bias)));
  return made;
}

}  // namespace feature_store
