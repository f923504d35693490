// Which contenders were built.
#include "clients/contenders.hpp"

namespace slotwise::bench {

std::vector<contender> all_contenders() {
  return {
      bare_floor(),
      with_slotwise(),
      with_slotwise_coroutines(),
      with_slotwise_into_buffers(),
      with_hiredis(),
#ifdef SLOTWISE_BENCH_LIBVALKEY
      with_libvalkey(),
#endif
#ifdef SLOTWISE_BENCH_REDIS_PLUS_PLUS
      with_redis_plus_plus(),
#endif
  };
}

}  // namespace slotwise::bench
