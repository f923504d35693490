// The commands that concern the whole data set.
#include <slotwise/cmd/database.hpp>

namespace slotwise::cmd {

command<std::int64_t> db_size() { return detail::build<std::int64_t, "DBSIZE">(); }
command<void> flush_all() { return detail::build<void, "FLUSHALL">(); }
command<void> flush_db() { return detail::build<void, "FLUSHDB">(); }

}  // namespace slotwise::cmd
