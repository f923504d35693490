// The sorted set commands.
#include <slotwise/proto/text.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "server/commands/family.hpp"
#include "server/commands/random_commands.hpp"
#include "server/commands/reply_checks.hpp"

namespace slotwise::test {
namespace {
namespace sorted_set_forms {

constexpr std::string_view range_options = "withscores|limit 0,1,3,300 0,1,5,200,-1";
constexpr std::string_view combining =
    "withscores|withscores|weights $score $score|aggregate sum,min,MAX,mean";

// Some start alike for longer than a tree's key, and some need pages of their own.
std::string member(random_commands& source) {
  if (!source.chance().one_in(4)) return source.field();
  const std::string start(std::stoul(source.one_of("244,245,246,246,300,300,300,1600")), 'm');
  return start + source.letters(std::string_view("\0\1\2a\xff", 5), source.chance().below(4));
}

bool expand(std::string_view word, random_commands& source, command_words& command) {
  dice& chance = source.chance();
  if (word == "$zmember") {
    command.push_back(member(source));
  } else if (word == "$lex") {
    const std::string mark = source.one_of("[,[,[,(,(,(,-,+");
    command.push_back(mark == "-" || mark == "+" ? mark : mark + member(source));
  } else if (word == "$score_bound") {
    source.expand("$score", command);
    if (chance.one_in(3)) command.back().insert(0, 1, '(');
  } else if (word == "$many_scored") {
    const std::uint64_t first = chance.below(600);
    const std::uint64_t end = first + chance.between(100, 600);
    for (std::uint64_t number = first; number < end; ++number) {
      command.push_back(std::to_string(chance.below(12)));
      command.push_back(chance.one_in(20) ? member(source) : 'f' + std::to_string(number));
    }
  } else {
    return false;
  }
  return true;
}

// Valkey's digits are at times not the fewest, and only its large sets keep the sign of a zero.
bool same_scores(const raw_reply& expected, const raw_reply& got) {
  if (expected.kind != got.kind || expected.integer != got.integer) return false;
  if (expected.text != got.text) {
    const auto score = proto::parse_number<double>(expected.text);
    return score && score == proto::parse_number<double>(got.text) &&
           (*score == 0 || expected.text.size() > 15);
  }
  return std::ranges::equal(expected.elements, got.elements, same_scores);
}

// That gives nothing, but in Valkey's large sets it counts from an end.
bool has_negative_offset(const command_words& command) {
  const auto is_one = [](const std::string& word, const std::string& next) {
    return proto::equal_ignoring_case(word, "limit") && next.starts_with('-');
  };
  return std::ranges::adjacent_find(command, is_one) != command.end();
}

bool equivalent(const std::string& name, const command_words& command, const std::string& expected,
                const std::string& got) {
  if (!name.starts_with('z')) return false;
  if (has_negative_offset(command) && expected.starts_with('*') && got == "*0\r\n") return true;
  return same_scores(parse_reply(expected), parse_reply(got));
}

void expect_same(const command_words& command, raw_client& valkey, raw_client& ours) {
  const std::string expected = valkey.call(command);
  const std::string got = ours.call(command);
  EXPECT_TRUE(same_scores(parse_reply(expected), parse_reply(got)))
      << "Valkey: " << proto::printable(expected) << "\n  ours: " << proto::printable(got);
}

void check_picks(const command_words& command, raw_client& valkey, raw_client& ours) {
  const raw_reply got = ours.call_parsed(command);
  ASSERT_EQ(shape_of(got), shape_of(valkey.call_parsed(command))) << got.text;
  std::vector<std::string> texts;
  flatten(got, texts);
  const bool in_turn = command.size() == 4 && texts.size() == got.elements.size() &&
                       !texts.empty() && got[0].elements.empty();
  command_words lookup{"zmscore", command[1]};
  for (std::size_t at = 0; at < texts.size(); at += in_turn ? 2 : 1) lookup.push_back(texts[at]);

  const raw_reply scores = valkey.call_parsed(lookup);
  for (std::size_t at = 0; at < scores.elements.size(); ++at) {
    EXPECT_NE(scores[at].kind, resp::type::null);
    if (command.size() < 4) continue;
    EXPECT_TRUE(same_scores(scores[at], in_turn ? got[2 * at + 1] : got[at][1]));
  }
  const std::set<std::string> different(lookup.begin() + 2, lookup.end());
  const bool may_repeat = command.size() > 2 && command[2].starts_with('-');
  EXPECT_TRUE(may_repeat || different.size() == lookup.size() - 2) << "a repeat";
}

// The members are held against Valkey's, and each score against our own ZSCORE.
void check_scan(command_words command, raw_client& valkey, raw_client& ours) {
  const raw_reply found = ours.call_parsed(command)[1];
  for (std::size_t at = 0; at < std::min<std::size_t>(found.elements.size(), 10); at += 2) {
    if (has_word(command, "noscores")) break;
    EXPECT_EQ(found[at + 1].kind, resp::type::string);
    EXPECT_EQ(found[at + 1].text, ours.call_parsed({"zscore", command[1], found[at].text}).text);
  }
  command.emplace_back("noscores");
  compare_scans(command, 2, 1, valkey, ours);
}

void check(const std::string& name, const command_words& command, raw_client& valkey,
           raw_client& ours) {
  if (name == "zrandmember" || name == "zscan") {
    if (both_refuse(command, valkey, ours)) return;
    return name == "zscan" ? check_scan(command, valkey, ours) : check_picks(command, valkey, ours);
  }
  if (name.starts_with("bz")) {  // In a transaction it cannot block.
    const std::vector<command_words> wrapped{{"multi"}, command, {"exec"}};
    EXPECT_TRUE(std::ranges::equal(valkey.pipeline(wrapped), ours.pipeline(wrapped), same_scores,
                                   parse_reply, parse_reply));
    return;
  }
  if (has_negative_offset(command)) return;
  // A range of texts has a meaning only where all scores are the same.
  if (command.size() > 3 && (name.find("lex") != std::string::npos || has_word(command, "bylex"))) {
    const std::string& key = command[name == "zrangestore" ? 2 : 1];
    if (valkey.call_parsed({"type", key}).text == "zset") {
      expect_same({"zunionstore", key, "1", key, "weights", "0"}, valkey, ours);
    }
  }
  expect_same(command, valkey, ours);
}

std::vector<command_form> forms() {
  return {
      {50, "zadd $zset $score $zmember", "$score $zmember"},
      {25, "zadd $zset nx,xx,gt,lt,ch,incr ch,ch,incr,xx,gt,lt $score $zmember", "0 $zmember", 1},
      {8, "zadd $zset $many_scored"},
      {15, "zincrby $zset $score $zmember"},
      {20, "zrem,zmscore $zset $zmember", "$zmember"},
      {3, "zrem,zmscore $zset $many_fields"},
      {5, "zcard $zset"},
      {10, "zscore $zset $zmember"},
      {25, "zrank,zrevrank $zset $zmember", "withscore", 1},
      {10, "zpopmin,zpopmax $zset", "0,1,2,30,-1", 2},
      {5, "zmpop 2 $zset $zset min,max", "count 1,3,0,40", 2},
      {5, "bzpopmin,bzpopmax $zset $zset 0,0.5,1,-1"},
      {3, "bzmpop 0,0.5,-1 2 $zset $zset min,max", "count 1,3,0", 1},
      {6, "zrandmember $zset", "0,1,-1,3,-3,40,-40,2000 withscores|2,-2,4611686018427387904", 1},
      {6, "zscan $zset 0", scan_options, 2},

      {15, "zrange,zrevrange $zset $rank $rank", "withscores|withscores|rev|limit 0 1,-1", 2},
      {15, "zrangebyscore,zrevrangebyscore $zset $score_bound $score_bound", range_options, 2},
      {8, "zrange $zset $score_bound $score_bound byscore", "rev|withscores|limit 1 2,-1|bylex"},
      {8, "zcount,zcount,zcount,zremrangebyscore $zset $score_bound $score_bound"},
      {3, "zremrangebyrank $zset $rank $rank"},
      {4, "zrangestore $zset $zset $rank $rank", "rev|byscore|limit 1 5|withscores", 2},
      {3, "zrangebylex,zrevrangebylex $zset $lex $lex", range_options, 1},
      {3, "zlexcount,zlexcount,zremrangebylex $zset $lex $lex"},
      {2, "zrange $zset $lex $lex bylex", "rev|limit 1 3", 2},
      {1, "zrangestore $zset $zset $lex $lex bylex", "rev", 1},

      {8, "zunion,zinter,zinter,zdiff 2 $zset $zset,$zset,$key", combining, 2},
      {6, "zunionstore,zinterstore,zdiffstore $zset 2,2,2,1,3 $zset,$key $zset", combining, 2},
      {2, "zunion,zinter,zdiff 3 $zset $zset $zset withscores"},
      {4, "zintercard 2 $zset $zset,$key", "limit 0,1,5,300,-1", 2},
  };
}

}  // namespace sorted_set_forms
}  // namespace

const family& sorted_set_family() {
  static const family it{
      .name = "sorted_sets",
      .forms = sorted_set_forms::forms(),
      .keys = {{"$zset", "z1,z2,z3"}},
      .listed_words = {{"$score",
                        "0,0,1,1,2,3,5,7,11,-1,-0,0.1,-2.5,1e-7,0.00012,12345.6789012,5e18,4e18,"
                        "1e21,1e308,4e-320,inf,-inf,+inf,+3,.5,1e400,0x10"},
                       {"$rank", "0,0,1,2,-1,-1,-2,5,100,-100,600,9223372036854775807"}},
      .expand = sorted_set_forms::expand,
      .equivalent = sorted_set_forms::equivalent,
      .checked_alone = {"bzmpop", "bzpopmax", "bzpopmin", "zlexcount", "zrandmember", "zrange",
                        "zrangebylex", "zrangestore", "zremrangebylex", "zrevrangebylex", "zscan"},
      .check = sorted_set_forms::check,
      .contents = {{"zrevrange", "$key", "0", "-1", "withscores"}},
  };
  return it;
}

}  // namespace slotwise::test
