// An import's state file, from which a later run goes on however this one ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "transfer/database.hpp"
#include "transfer/ledger.hpp"
#include "transfer/origin.hpp"

namespace slotwise::program::transfer {

/// The same in each run between these servers and databases.
std::uint32_t id_of_pair(const database& source, const database& target);

/// It holds the scan's cursor before the oldest unfinished page, and the keys before that which
/// were problems. The import's ledger lies beside it. For any thread.
class checkpoint {
public:
  /// Reads `file` if it exists. An empty one means a name made from the two sides.
  /// Throws if it is in use, damaged, or of another import.
  checkpoint(const std::filesystem::path& file, database& source, database& target);
  checkpoint(const checkpoint&) = delete;
  checkpoint& operator=(const checkpoint&) = delete;
  ~checkpoint();

  const std::filesystem::path& file() const noexcept { return file_; }

  ledger& written() noexcept { return written_; }

  // Before the first page.
  bool is_resumed() const noexcept { return resumed_; }
  /// Whether the target's primaries are the processes that the earlier run wrote to.
  bool has_same_primaries() const noexcept { return has_same_primaries_; }
  std::uint64_t job() const noexcept { return job_; }
  std::uint64_t keys_done() const noexcept { return keys_done_; }
  const std::string& cursor() const noexcept { return cursor_; }
  const word_vector& problems() const noexcept { return problems_; }
  void start_over();

  /// Whether another page may be opened while the oldest is unfinished.
  bool has_room();
  void open(const page& next);
  void note_problem(const page& whole, const std::string& key);
  void close(const page& done);

  void save();

  /// The import is over.
  void remove();

private:
  struct open_page {
    std::string cursor_after;
    std::size_t keys = 0;
    word_vector problems;
    bool is_done = false;
  };

  struct side_identity {
    std::uint32_t number = 0;
    word_vector nodes;
  };

  static side_identity identify(database& servers);
  void load();
  open_page& find(const page& whole) { return pages_.at(whole.number - first_page_); }

  side_identity source_;
  side_identity target_;
  word_vector target_runs_;
  std::filesystem::path file_;
  ledger written_;  // Its lock is the import's.
  bool resumed_ = false;
  bool has_same_primaries_ = true;
  std::uint64_t job_ = 0;

  std::mutex mutex_;
  std::string cursor_;
  std::uint64_t keys_done_ = 0;
  word_vector problems_;
  bool is_stuck_ = false;  // There are too many problems to note, so the cursor stays before them.
  std::uint64_t first_page_ = 0;
  std::deque<open_page> pages_;
};

}  // namespace slotwise::program::transfer
