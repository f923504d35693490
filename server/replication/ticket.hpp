// Work that is out on other threads.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include "server/storage/transaction.hpp"

namespace slotwise::replication {

/// Its holder looks at it on each turn, so nothing calls back into what may have gone. Dropping it
/// cancels the storage jobs that have not yet taken effect.
class [[nodiscard]] ticket {
public:
  /// The other threads' end.
  class stub {
  public:
    explicit stub(std::size_t parts) noexcept : left_(parts) {}

    bool cancelled() const noexcept { return cancelled_; }

    /// True for the last part.
    bool finish(storage::outcome result = storage::outcome::done) noexcept {
      if (result != storage::outcome::done) result_ = result;
      return --left_ == 0;
    }

  private:
    friend ticket;
    std::atomic<std::size_t> left_;
    std::atomic<storage::outcome> result_{storage::outcome::done};
    std::atomic<bool> cancelled_{false};
  };

  ticket() = default;
  explicit ticket(std::size_t parts) : stub_(std::make_shared<stub>(parts)) {}
  ticket(ticket&&) noexcept = default;
  ticket& operator=(ticket&& other) noexcept {
    const ticket old(std::move(*this));
    stub_ = std::move(other.stub_);
    return *this;
  }
  ~ticket() {
    if (stub_) stub_->cancelled_ = true;
  }

  /// False if it stands for no work.
  explicit operator bool() const noexcept { return stub_ != nullptr; }

  /// Once true, all that the work wrote can be read.
  bool done() const noexcept { return !stub_ || stub_->left_ == 0; }

  /// `done`, unless some part has failed.
  storage::outcome result() const noexcept {
    return stub_ ? stub_->result_.load() : storage::outcome::done;
  }
  bool failed() const noexcept { return result() != storage::outcome::done; }

  const std::shared_ptr<stub>& other_end() const noexcept { return stub_; }

private:
  std::shared_ptr<stub> stub_;
};

}  // namespace slotwise::replication
