// The scripts that EVALSHA can name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace slotwise::server {

struct script {
  std::string sha;  ///< 40 hexadecimal digits in lower case.
  std::string source;
};

/// Safe to use from any thread. What SCRIPT LOAD gave stays until a flush. What only EVAL has seen
/// makes way for newer scripts, the least recently used first.
class script_cache {
public:
  static constexpr std::size_t max_bytes = std::size_t{64} << 20U;
  static constexpr std::size_t max_evictable = 500;

  enum class stay : std::uint8_t { evictable, until_flushed };

  struct usage {
    std::size_t scripts = 0;
    std::size_t bytes = 0;
    std::uint64_t evictions = 0;
  };

  /// Null if there is none. Counts as a use.
  std::shared_ptr<const script> find(std::string_view sha);

  /// False if the scripts that stay leave no room for it.
  bool add(std::shared_ptr<const script> added, stay how_long);

  void flush();
  usage used() const;

private:
  struct entry {
    std::shared_ptr<const script> held;
    std::list<std::string_view>::iterator place;  ///< In `evictable_`, or its end.
  };

  void evict_oldest();

  mutable std::mutex mutex_;
  std::unordered_map<std::string_view, entry> by_sha_;
  std::list<std::string_view> evictable_;  // The oldest first.
  std::size_t bytes_ = 0;
  std::size_t staying_bytes_ = 0;
  std::uint64_t evictions_ = 0;
};

}  // namespace slotwise::server
