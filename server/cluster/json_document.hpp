// JSON that a person wrote, read so that every mistake can be given with its place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace slotwise::server {

/// The line, the column, the cause and the cure, without the file's name.
class json_mistake : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

class json_document;

/// A value of a document, which must outlive it. What it refuses, it throws as a `json_mistake`.
class located {
public:
  located(const json_document& document, const nlohmann::ordered_json& value, std::string path)
      : document_(&document), value_(&value), path_(std::move(path)) {}

  const nlohmann::ordered_json* operator->() const noexcept { return value_; }

  /// As in `line 3, column 5: shards[1].nodes[0].zone`.
  std::string place() const;

  [[noreturn]] void refuse(std::string_view cause) const;

  void allow_only(std::initializer_list<std::string_view> names) const;

  /// Refuses a `version` field that is not `known`. Call it first, since another version may well
  /// have other fields.
  void allow_version(std::uint64_t known) const;

  /// A null counts as absent.
  std::optional<located> find(const std::string& name) const;
  located required(const std::string& name) const;
  std::vector<located> elements() const;

  std::string text() const;

  /// Also as `1.0` or `"1"`, as templates and etcd's gateway write numbers.
  std::uint64_t number(std::uint64_t least, std::uint64_t most) const;

private:
  const json_document* document_;
  const nlohmann::ordered_json* value_;
  std::string path_;
};

/// Takes comments and no-break spaces, and refuses a field that appears twice.
class json_document {
public:
  static constexpr int max_depth = 16;

  /// `text` must outlive it. Throws `json_mistake`.
  explicit json_document(std::string_view text);
  json_document(const json_document&) = delete;
  json_document& operator=(const json_document&) = delete;
  ~json_document();

  located top() const { return {*this, *root_, ""}; }

  /// `line 3, column 5: ` for a path such as `shards[1].slots`, or nothing if there is no such.
  std::string position_of(std::string_view path) const;

private:
  std::string_view text_;
  std::map<std::string, std::size_t, std::less<>> offsets_;  // By path.
  std::unique_ptr<nlohmann::ordered_json> root_;
};

}  // namespace slotwise::server
