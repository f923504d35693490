// What etcd holds and how it is changed, as plain values that a simulation can use too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace slotwise::etcd {

/// Rises by one with each transaction that changes anything. `none` is that of a missing key.
enum class revision : std::int64_t { none = 0 };

enum class lease_id : std::int64_t { none = 0 };

/// etcd's default limits: on a transaction's comparisons, on its operations, and on its size.
inline constexpr std::size_t max_operations = 128;
inline constexpr std::size_t max_request_bytes = 1536 * 1024;

/// Keys are relative to the cluster's prefix, which the client adds and removes.
struct key_value {
  std::string key;
  std::string value;
  revision created = revision::none;
  revision modified = revision::none;
  lease_id lease = lease_id::none;

  bool operator==(const key_value&) const = default;
};

/// All that there was at one revision, in the order of the keys.
struct snapshot {
  revision at = revision::none;
  std::vector<key_value> entries;
};

struct event {
  bool deleted = false;  ///< Then `entry` has only its key and, as `modified`, the revision.
  key_value entry;
};

/// Events in order, of whole revisions only. With them, the watcher has seen all up to `through`.
struct changes {
  revision through = revision::none;
  std::vector<event> events;
};

/// That a key was last modified, or was created, at this revision. A missing key has `none`.
struct comparison {
  enum class subject : std::uint8_t { modified, created };

  std::string key;
  subject of = subject::modified;
  revision at = revision::none;

  bool operator==(const comparison&) const = default;
};

inline comparison modified_at(std::string key, revision at) {
  return {std::move(key), comparison::subject::modified, at};
}
inline comparison created_at(std::string key, revision at) {
  return {std::move(key), comparison::subject::created, at};
}
inline comparison missing(std::string key) { return created_at(std::move(key), revision::none); }

struct operation {
  enum class kind : std::uint8_t { put, erase };

  kind what = kind::put;
  std::string key;
  std::string value;
  lease_id lease = lease_id::none;  ///< The key is deleted when this ends.

  bool operator==(const operation&) const = default;
};

inline operation put(std::string key, std::string value, lease_id lease = lease_id::none) {
  return {operation::kind::put, std::move(key), std::move(value), lease};
}
inline operation erase(std::string key) {
  return {operation::kind::erase, std::move(key), {}, lease_id::none};
}

/// Does all of `then`, at one revision, if all of `when` holds. It may change a key only once.
struct transaction {
  std::vector<comparison> when;
  std::vector<operation> then;

  bool operator==(const transaction&) const = default;
};

enum class verdict : std::uint8_t {
  succeeded,
  failed,   ///< A comparison did not hold, so nothing was done.
  refused,  ///< It was not run and never will be: its lease has ended, say, or it is too large.
  unknown,  ///< It may have been run, and may yet be.
};

struct outcome {
  verdict what = verdict::unknown;
  /// If it `succeeded` or `failed`: etcd's revision just after it. That counts others' keys too, so
  /// a watch need not ever reach it, unless the transaction changed something.
  revision at = revision::none;
  std::string problem;  ///< If `refused` or `unknown`.
};

}  // namespace slotwise::etcd
