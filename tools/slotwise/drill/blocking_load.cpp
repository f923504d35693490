// A drill's load from threads that share the blocking client.
#include <slotwise/client.hpp>

#include "drill/load.hpp"
#include "drill/workers.hpp"

namespace slotwise::program::drill {
namespace {

class blocking_load final : public load {
public:
  blocking_load(const options& connection, std::size_t threads)
      : db_(client::connect(connection).value()), threads_(threads) {}

  void start(const schedule& calls, clock::time_point origin, scoreboard& score) override {
    const auto make = [this, &calls](std::size_t /*worker*/, std::uint64_t call) {
      return db_.exec(calls.command_for(call));
    };
    workers_.emplace(threads_, make, calls, origin, score);
  }

  std::optional<stats_source> stats() const override { return db_.stats(); }

private:
  client db_;
  std::size_t threads_;
  std::optional<workers> workers_;
};

}  // namespace

std::unique_ptr<load> make_blocking_load(const options& connection, std::size_t threads) {
  return std::make_unique<blocking_load>(connection, threads);
}

}  // namespace slotwise::program::drill
