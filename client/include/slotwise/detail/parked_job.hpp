// A job that its caller's thread waits for. Not for users.
#pragma once

#include <semaphore.h>

#include <slotwise/detail/job.hpp>

namespace slotwise::blocking {
class lane;
}

namespace slotwise::detail {

class parked_job final : public job, public list_hook<parked_job> {
public:
  parked_job() noexcept { sem_init(&wake_, 0, 0); }
  ~parked_job() { sem_destroy(&wake_); }

private:
  friend class blocking::lane;

  void on_finished(bool abandoned) noexcept override;

  blocking::lane* lane_ = nullptr;
  bool finished_ = false;
  // Not std::binary_semaphore, which loses wake-ups in GCC 12 and spins before it sleeps.
  sem_t wake_{};
};

}  // namespace slotwise::detail
