// What a tracer is told, and what it is never told.
#include "integration/on_pushing_cluster.hpp"

#include <slotwise/wait.hpp>

#include <stdexcept>
#include <thread>

namespace slotwise::test {
namespace {

/// Writes all that it hears in one line.
class written_span final : public trace_span {
public:
  written_span(const trace_start& start, std::function<void(std::string)> done)
      : line_(std::string(start.command) + '*' + std::to_string(start.commands)),
        done_(std::move(done)) {}

  void on_attempt(const trace_attempt& attempt) override {
    line_ += ' ' + std::string(to_string(attempt.reason)) + '@' + std::string(attempt.node);
  }

  void on_end(const trace_end& ending) override {
    line_ += " end@" + std::string(ending.node);
    if (ending.cache_hits > 0) line_ += " hits=" + std::to_string(ending.cache_hits);
    if (ending.kind) {
      line_ += ' ' + std::to_string(ending.failures) + ' ' + std::string(to_string(*ending.kind)) +
               ' ' + std::string(to_string(ending.delivery)) + ' ' +
               std::string(ending.server_code);
    }
    done_(line_);
  }

private:
  std::string line_;
  std::function<void(std::string)> done_;
};

class tracing : public both_clients<on_pushing_cluster> {
protected:
  test_client connect_tracing() {
    settings.tracer = [this](const trace_start& start) {
      started_on = std::this_thread::get_id();
      parent = start.parent;
      return std::make_unique<written_span>(start,
                                            [this](std::string line) { last = std::move(line); });
    };
    return connect(settings);
  }

  std::string at(const std::string& key) const { return '@' + owner_of(key).address().to_string(); }

  // A span ends before its caller is told, so these need no lock.
  std::string last;
  std::thread::id started_on;
  const void* parent = nullptr;
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(tracing);

TEST_P(tracing, a_span_starts_on_the_callers_thread_with_its_parent) {
  auto db = connect_tracing();
  EXPECT_EQ(last, "") << "the client's own commands are not traced";
  ASSERT_TRUE(succeeded(db.exec(cmd::set("k", "v").trace_parent(this))));
  EXPECT_EQ(last, "set*1 first" + at("k") + " end" + at("k"));
  EXPECT_EQ(started_on, std::this_thread::get_id());
  EXPECT_EQ(parent, this);

  ASSERT_TRUE(all_succeeded(db.exec(cmd::get_each(std::vector{"k", "{k}2"}).trace_parent(&db))));
  EXPECT_EQ(last, "get*2 first" + at("k") + " first" + at("k") + " end" + at("k"));
  EXPECT_EQ(parent, &db);
}

TEST_P(tracing, a_failure_is_told_without_the_words_of_the_caller) {
  auto db = connect_tracing();
  const std::string twice = " first" + at("k") + " first" + at("k") + " end" + at("k");
  ASSERT_TRUE(succeeded(db.exec(batch().add(cmd::set("k", "v")).add(cmd::call("HLEN", "k")))[0]));
  EXPECT_EQ(last, "batch*2" + twice + " 1 server_error rejected WRONGTYPE");

  EXPECT_FALSE(db.call("secret", "k", "secret"));
  EXPECT_TRUE(last.starts_with("unknown*1") && last.ends_with(" 1 server_error rejected ERR"));
  EXPECT_FALSE(mentions(last, "secret"));
  EXPECT_FALSE(db.exec(cmd::get("k").as<std::int64_t>()));
  EXPECT_TRUE(last.ends_with(" 1 unexpected_reply executed ")) << last;
  db.close();
  EXPECT_FALSE(db.get("k"));
  EXPECT_EQ(last, "get*1 end@ 1 closed not_sent ");
}

TEST_P(tracing, redirects_and_hits_show) {
  settings.cache_bytes = 1 << 20;
  auto db = connect_tracing();
  const std::string before = at("k");
  move_on("k");
  ASSERT_TRUE(succeeded(db.get("k")));
  EXPECT_EQ(last, "get*1 first" + before + " redirect" + at("k") + " end" + at("k"));
  EXPECT_TRUE(eventually([&] {
    return db.exec(cmd::get("k").cached()).has_value() && last == "get*1 end@ hits=1";
  })) << last;
}

TEST_P(tracing, work_of_several_steps_is_one_span) {
  auto db = connect_tracing();
  EXPECT_FALSE(db.exec(cmd::wait(cmd::set("k", "v"), 5, 1ms)).confirmation);
  const std::string both_steps = " first" + at("k") + " first" + at("k");
  EXPECT_TRUE(last.starts_with("wait*1" + both_steps + " end" + at("k") + " 1 timeout")) << last;
}

TEST_P(tracing, a_tracer_that_declines_or_throws_changes_nothing) {
  settings.tracer = [](const trace_start& start) -> std::unique_ptr<trace_span> {
    if (start.command == "set") throw std::runtime_error("no span");
    if (start.command == "get") return nullptr;
    return std::make_unique<written_span>(
        start, [](const auto& /*line*/) { throw std::runtime_error("no end"); });
  };
  auto db = connect(settings);
  EXPECT_TRUE(succeeded(db.set("k", "1")));
  EXPECT_TRUE(gave(db.get("k"), "1"));
  EXPECT_TRUE(gave(db.exec(cmd::incr("k")), 2));
}

}  // namespace
}  // namespace slotwise::test
