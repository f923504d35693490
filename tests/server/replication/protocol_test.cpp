// The parts of replication that need no socket and no store.
#include <gtest/gtest.h>

#include "server/replication/applied_prefix.hpp"
#include "server/replication/backlog.hpp"
#include "server/replication/fields.hpp"
#include "server/replication/freshness.hpp"
#include "server/replication/ledger.hpp"
#include "server/replication/messages.hpp"
#include "server/replication/records.hpp"

namespace slotwise::replication {
namespace {

using namespace std::chrono_literals;

history history_of(std::uint64_t number, std::uint64_t start) {
  return {history_id{number}, term{number}, start};
}

TEST(lineage, a_copy_goes_on_only_from_bytes_that_the_leader_has_too) {
  const lineage old{{history_of(1, 0)}};
  const lineage leader{{history_of(1, 0), history_of(2, 100)}};
  EXPECT_TRUE(leader.includes(150, old, 60));
  EXPECT_TRUE(leader.includes(150, old, 100));
  EXPECT_FALSE(leader.includes(150, old, 101));
  EXPECT_TRUE(leader.includes(150, leader, 150));
  EXPECT_FALSE(leader.includes(150, leader, 151));
  EXPECT_FALSE(leader.includes(150, {{history_of(9, 0)}}, 0));
  EXPECT_FALSE(leader.includes(150, {}, 0));
}

TEST(lineage, a_leader_that_wrote_nothing_divides_nobody) {
  const lineage rival{{history_of(1, 0), history_of(2, 100)}};
  const lineage leader{{history_of(1, 0), history_of(3, 100)}};
  EXPECT_TRUE(leader.includes(150, rival, 100));
  EXPECT_FALSE(leader.includes(150, rival, 101));
}

TEST(lineage, a_copy_claims_a_term_only_once_it_has_all_that_came_before) {
  lineage line{{history_of(1, 0), history_of(2, 100)}};
  EXPECT_EQ(line.up_to(99).last().in_term, term{1});
  EXPECT_EQ(line.up_to(100).last().in_term, term{2});
  line.extend(history_of(3, 99));
  EXPECT_EQ(line, (lineage{{history_of(1, 0), history_of(3, 99)}}));
}

TEST(copy_note, fits_the_store_with_the_longest_lineage_and_refuses_other_versions) {
  copy_note note{.copy = copy_state::exact, .offset = 99};
  for (std::uint64_t n = 1; n < 50; ++n) note.line.extend(history_of(n, n));
  EXPECT_LE(encoded(note).size(), storage::store::max_note_bytes);
  EXPECT_EQ(copy_note::read(encoded(note)), note);
  ++note.version;
  EXPECT_THROW(copy_note::read(encoded(note)), storage::store_error);
}

TEST(frames, none_passes_that_is_cut_short_or_has_a_bit_flipped) {
  std::string bytes;
  append_frame(bytes, frame_kind::changes, "payload");
  EXPECT_EQ(parse_frame(bytes + "more").found.payload, "payload");
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    const parsed_frame part = parse_frame(std::string_view(bytes).substr(0, bit / 8));
    EXPECT_TRUE(part.bytes == 0 && part.problem.empty());
    std::string damaged = bytes + std::string(max_frame_bytes, '\0');
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_FALSE(parse_frame(damaged).problem.empty()) << bit;
  }
}

TEST(messages, must_be_whole_and_hold_only_what_their_fields_can) {
  const std::string bytes = encoded(
      follow_request{{"id"}, {"host", 7}, term{3}, copy_state::exact, {{history_of(1, 2)}}, 9});
  EXPECT_EQ(encoded(decoded<follow_request>(bytes).value()), bytes);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(decoded<follow_request>(bytes.substr(0, size)));
  }
  EXPECT_FALSE(decoded<follow_request>(bytes + '\0'));
  EXPECT_FALSE(decoded<follow_request>(encoded(follow_request{.copy = copy_state{4}})));
}

TEST(records, are_assembled_and_filtered_alike_wherever_the_bytes_are_cut) {
  const std::vector<std::string> records = {
      make_record(hash_slot{1}, "first"), make_record(std::nullopt, "void"),
      make_record(hash_slot{2}, "other"), make_record(hash_slot{1}, "last")};
  const std::string stream = records[0] + records[1] + records[2] + records[3];
  for (std::size_t step = 1; step <= stream.size(); ++step) {
    record_assembler assembler;
    slot_filter filter(slot_mask().set(1));
    std::vector<std::string> found;
    std::string kept;
    for (std::size_t at = 0; at < stream.size(); at += step) {
      std::string_view part = std::string_view(stream).substr(at, step);
      filter.pass(part, kept);
      while (const auto next = assembler.next(part)) found.emplace_back(next->bytes);
    }
    EXPECT_EQ(found, records);
    EXPECT_EQ(kept, records[0] + records[3]);
  }
}

TEST(records, with_no_such_slot_or_too_large_a_size_are_malformed) {
  for (const record_header header : {record_header{1, hash_slot{slot_count}},
                                     record_header{record_header::max_change_bytes + 1, {}}}) {
    const auto bytes = header.packed();
    std::string_view input(bytes.data(), bytes.size());
    record_assembler assembler;
    EXPECT_FALSE(assembler.next(input));
    EXPECT_TRUE(assembler.malformed());
  }
}

class a_backlog : public testing::Test {
protected:
  std::string write(std::size_t bytes, int times = 1) {
    const std::string change(bytes - record_header::bytes, 'x');
    std::string written;
    for (; times > 0; --times) {
      log.append(hash_slot{1}, change);
      written += make_record(hash_slot{1}, change);
    }
    return written;
  }

  std::string read_all() {
    std::string all;
    for (std::string payload; log.take(*reader, 50, payload);) all += payload;
    return all;
  }

  int wakes = 0;
  backlog log{1600, [this] { ++wakes; }};
  std::shared_ptr<backlog::reader> reader = log.open();
};

TEST_F(a_backlog, gives_inserted_frames_exactly_where_they_were_made) {
  std::string expected = write(30, 7);
  log.insert(*reader, frame_kind::pieces, "one");
  expected += "one" + write(500);
  log.insert(*reader, frame_kind::pieces, "two");
  expected += "two" + write(30);
  EXPECT_EQ(read_all(), expected);
  EXPECT_EQ(log.progress_of(*reader).offset, 740);
}

TEST_F(a_backlog, stays_within_its_limit_and_overruns_a_reader_that_does_not_press) {
  write(40, 100);
  EXPECT_LE(log.end() - log.begin(), 1700);
  EXPECT_FALSE(log.backed_up());
  EXPECT_TRUE(log.progress_of(*reader).overrun);
  EXPECT_FALSE(log.open(log.begin() - 1));
  EXPECT_TRUE(log.open(log.begin()));
  EXPECT_FALSE(log.open(log.end() + 1));
}

TEST_F(a_backlog, is_backed_up_while_a_reader_that_presses_is_far_behind) {
  log.press(*reader, 800);
  std::string expected = write(40, 20);
  EXPECT_FALSE(log.backed_up());
  expected += write(40, 80);
  EXPECT_TRUE(log.backed_up());
  EXPECT_EQ(read_all(), expected);
  EXPECT_FALSE(log.backed_up());
}

TEST_F(a_backlog, holds_one_huge_change_only_while_it_is_needed) {
  std::string expected = write(40, 5);
  expected += write(50'000);
  expected += write(40, 5);
  EXPECT_EQ(read_all(), expected);
  EXPECT_LE(log.end() - log.begin(), 1600);
  write(50'000, 2);
  EXPECT_TRUE(log.progress_of(*reader).overrun);
}

TEST_F(a_backlog, wakes_its_watcher_once) {
  EXPECT_TRUE(log.watch(0));
  write(40, 2);
  EXPECT_EQ(wakes, 1);
  EXPECT_FALSE(log.watch(0));
}

TEST(applied_prefix, waits_for_the_slowest_worker_and_stops_at_a_failure) {
  applied_prefix prefix({});
  std::vector<std::shared_ptr<ticket::stub>> ends;
  for (const std::uint64_t offset : {10, 20, 30, 40}) {
    std::vector<ticket> work;
    ends.push_back(work.emplace_back(1).other_end());
    prefix.add({.offset = offset}, 10, std::move(work));
  }
  ends[1]->finish();
  ends[3]->finish();
  EXPECT_EQ(prefix.advance(), storage::outcome::done);
  EXPECT_EQ(prefix.reached().offset, 0);
  ends[0]->finish();
  ends[2]->finish(storage::outcome::full);
  EXPECT_EQ(prefix.advance(), storage::outcome::full);
  EXPECT_EQ(prefix.reached().offset, 20);
  EXPECT_EQ(prefix.queued_bytes(), 20);
}

TEST(freshness, ends_at_the_limit_and_returns_at_half_of_it) {
  const time_point start;
  freshness copy(10s);
  copy.heard(100, start);
  EXPECT_FALSE(copy.in_sync(start));
  copy.applied(100);
  EXPECT_TRUE(copy.in_sync(start));
  copy.heard(200, start + 4s);
  copy.heard(300, start + 8s);
  EXPECT_TRUE(copy.in_sync(start + 9s));
  EXPECT_FALSE(copy.in_sync(start + 10s));
  copy.applied(200);
  EXPECT_EQ(copy.lag(start + 11s), 7s);
  EXPECT_FALSE(copy.in_sync(start + 11s));
  copy.applied(300);
  copy.lose_leader();
  EXPECT_TRUE(copy.in_sync(start + 11s));
  EXPECT_FALSE(copy.in_sync(start + 18s));
}

}  // namespace
}  // namespace slotwise::replication
