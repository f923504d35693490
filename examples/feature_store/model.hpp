// A model that has 100 ms to fetch a user's 200 features and score them.
#pragma once

#include <chrono>
#include <cstddef>

#include <slotwise/client.hpp>

namespace feature_store {

inline constexpr std::size_t users = 100;
inline constexpr std::size_t features_per_user = 200;

/// For each of a prediction's two round trips, which leaves 20 ms for everything else.
inline constexpr std::chrono::milliseconds fetch_timeout{40};

struct prediction {
  double score = 0;
  std::size_t defaults_used = 0;  ///< Values that could not be had in time.
};

/// Stores every user's features and every segment's bias, for an hour. Throws if a write fails.
void load_features(slotwise::client& db);

/// Never fails: a value that cannot be had in time is replaced by its default.
prediction predict(slotwise::client& db, std::size_t user);

}  // namespace feature_store
