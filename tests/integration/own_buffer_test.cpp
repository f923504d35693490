// Replies that go to the caller's buffer.
#include <array>

#include "support/on_cluster.hpp"
#include "support/test_client_work.hpp"

namespace slotwise::test {
namespace {

class own_buffer : public both_clients<on_cluster> {
protected:
  std::string_view held() const { return {fixed.data(), fixed.size()}; }

  std::array<char, 4> fixed{'-', '-', '-', '-'};
  std::string growing = "before";
};

SLOTWISE_RUN_ON_BOTH_CLIENTS(own_buffer);

TEST_P(own_buffer, takes_a_value_of_any_size_that_fits) {
  auto db = connect(settings);
  for (const std::string_view value : {"", "ab", "wxyz"}) {
    ASSERT_TRUE(succeeded(db.set("k", value)));
    const auto got = db.exec(cmd::get("k").into(fixed));
    ASSERT_TRUE(gave(got, value));
    EXPECT_TRUE(got->value().data() == fixed.data());
  }
  const std::string large(300'000, 'v');
  ASSERT_TRUE(succeeded(db.set("k", large)));
  EXPECT_TRUE(gave(db.exec(cmd::get("k").into(growing)), large));
  EXPECT_TRUE(growing == large);
}

TEST_P(own_buffer, is_left_alone_without_a_value_that_fits) {
  auto db = connect(settings);
  ASSERT_TRUE(succeeded(db.set("k", "12345")));
  const auto too_long = db.exec(cmd::get("k").into(fixed));
  EXPECT_TRUE(failed(too_long, errc::unexpected_reply, delivery::executed));
  EXPECT_TRUE(mentions(too_long, "it has 5 bytes, and the buffer only 4"));
  EXPECT_TRUE(failed(db.exec(cmd::call("STRLEN", "k").into(growing)), errc::unexpected_reply));
  EXPECT_TRUE(failed(db.exec(cmd::hget("k", "f").into(growing)), errc::server_error));
  EXPECT_FALSE(db.exec(cmd::get("missing").into(fixed))->has_value());
  EXPECT_FALSE(db.exec(cmd::get("missing").into(growing))->has_value());
  EXPECT_EQ(held(), "----");
  EXPECT_EQ(growing, "before");
}

TEST_P(own_buffer, is_not_touched_by_a_reply_that_comes_too_late) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  ASSERT_TRUE(succeeded(db.set(key, "late")));
  primary(0).freeze();
  const auto gave_up = db.exec(cmd::get(key).timeout(20ms).into(fixed));
  primary(0).thaw();
  EXPECT_TRUE(failed(gave_up, errc::timeout));
  EXPECT_TRUE(gave(db.get(key), "late"));
  EXPECT_EQ(held(), "----");
}

}  // namespace
}  // namespace slotwise::test
