// Appending blocks to a backup.
#include "transfer/backup_writer.hpp"

#include <fcntl.h>

#include <utility>

#include <slotwise/local/failure.hpp>

#include "random_id.hpp"
#include "transfer/file_bytes.hpp"

namespace slotwise::program::transfer {

backup_writer::backup_writer(std::filesystem::path file, bool replaces)
    : file_(std::move(file)),
      draft_(file_.string() + ".partial"),
      replaces_(replaces),
      id_(random_id()) {
  require_vacancy();
  out_ = lock_file(draft_, "another backup is being written to " + file_.string());
  truncate(0);
  std::string header(backup_magic);
  append_fixed(header, backup_version);
  append_fixed(header, id_);
  write_at(out_, 0, header, draft_);
  size_ = header.size();
}

backup_writer::~backup_writer() {
  if (out_) ::unlink(draft_.c_str());
}

void backup_writer::require_vacancy() const {
  if (!std::filesystem::exists(file_)) return;
  if (!std::filesystem::is_regular_file(file_)) {
    throw local::failure(file_.string() + " is not a plain file: a backup is one");
  }
  if (!replaces_) throw local::failure(file_.string() + " exists: --replace overwrites it");
}

void backup_writer::append(block_kind kind, std::string_view body) {
  write_at(out_, size_, encode_block_header(kind, body, id_ + size_), draft_);
  write_at(out_, size_ + block_header_bytes, body, draft_);
  size_ += block_header_bytes + body.size();
}

void backup_writer::truncate(std::uint64_t size) {
  cut_to(out_, size, draft_);
  size_ = size;
}

void backup_writer::tally(const record& value, bool has_field_expiry) {
  ++counts_.keys;
  ++counts_.types[value.type];
  if (has_field_expiry) ++counts_.hashes_with_field_expiry;
}

outcome backup_writer::write_large(record& value) {
  const std::uint64_t start = size_;
  outcome end{fate::gone};
  try {
    std::string body;
    encode_record(body, value);
    append(block_kind::large_key, body);
    bool has_field_expiry = false;
    value.for_each_piece([&](const piece& next) {
      has_field_expiry |= next.what == part::field_expiries;
      body.clear();
      encode_piece(body, next);
      append(block_kind::large_piece, body);
    });
    if (value.exists()) {
      body.clear();
      encode_record(body, value);
      append(block_kind::large_end, body);
      tally(value, has_field_expiry);
      return {fate::copied};
    }
  } catch (const bad_result_access& failed) {
    end = failure_outcome(failed.error());
  }
  truncate(start);
  return end;
}

std::vector<outcome> backup_writer::write(std::vector<record>& group) {
  std::vector<outcome> outcomes(group.size(), {fate::gone});
  std::string body;
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (group[i].failure) {
      outcomes[i] = failure_outcome(*group[i].failure);
    } else if (group[i].is_large()) {
      const std::scoped_lock lock(mutex_);
      outcomes[i] = write_large(group[i]);
    } else if (group[i].exists()) {
      encode_record(body, group[i]);
      outcomes[i] = {fate::copied};
    }
  }
  const std::scoped_lock lock(mutex_);
  if (!body.empty()) append(block_kind::keys, body);
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (outcomes[i].what != fate::copied || group[i].is_large()) continue;
    tally(group[i], group[i].pieces.back().what == part::field_expiries);
  }
  return outcomes;
}

std::filesystem::path backup_writer::finish(backup_summary summary) {
  summary.keys = counts_.keys;
  summary.types = counts_.types;
  summary.hashes_with_field_expiry = counts_.hashes_with_field_expiry;
  append(block_kind::summary, encode_summary(summary));
  if (::fsync(out_.get()) != 0) throw local::failure("cannot write " + draft_.string(), errno);
  require_vacancy();
  std::filesystem::path name = file_;
  if (summary.failed_keys > 0 && std::filesystem::exists(file_)) name += ".incomplete";
  std::filesystem::rename(draft_, name);
  out_ = {};
  const std::filesystem::path folder = std::filesystem::absolute(file_).parent_path();
  const local::descriptor listing(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (listing && ::fsync(listing.get()) != 0 && errno != EINVAL) {
    throw local::failure("cannot write " + folder.string(), errno);
  }
  return name;
}

}  // namespace slotwise::program::transfer
