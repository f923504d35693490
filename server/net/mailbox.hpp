// How other threads reach a worker.
#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "server/disk/unique_fd.hpp"

namespace slotwise::server {

class look_ahead;
class worker;

/// Belongs to whichever worker it was last sent to.
class message {
public:
  virtual void arrive(worker& here) = 0;

  /// Called before a batch of messages arrives.
  virtual void foretell(look_ahead& /*keys*/) const {}

  /// Whether it may arrive in the middle of a script, and so ahead of earlier mail.
  virtual bool may_interrupt(const worker& /*busy*/) const noexcept { return false; }

protected:
  ~message() = default;
};

/// Needs no limit of its own: a connection has at most one message out for each worker. Makes a
/// system call only to wake an owner that sleeps.
class mailbox {
public:
  mailbox();

  /// From any thread. False if the mailbox is closed.
  bool post(std::span<message* const> batch);

  /// From any thread: keeps the owner from sleeping before its next turn.
  void wake() { post({}); }

  /// Watch it edge-triggered: it is never read.
  int descriptor() const noexcept { return bell_.get(); }

  /// If true, the descriptor will tell of the next message.
  bool may_sleep();

  /// Fills the empty `batch`.
  void collect(std::vector<message*>& batch);

  /// Takes out only some, and leaves the others for `collect`.
  std::vector<message*> take_if(const std::function<bool(const message*)>& wanted);

  /// What has been posted can still be collected.
  void close();

private:
  disk::unique_fd bell_;
  std::mutex mutex_;
  std::vector<message*> inbox_;
  bool news_ = false;
  bool asleep_ = false;
  bool closed_ = false;
};

}  // namespace slotwise::server
