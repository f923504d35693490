// The RESP parser, its views and the writer.
#include <gtest/gtest.h>

#include <limits>

#include <slotwise/proto/text.hpp>
#include <slotwise/resp/writer.hpp>

#include "fuzz/resp_text.hpp"

namespace slotwise::test {
namespace {

using namespace std::string_literals;
using status = resp::parser::status;

struct sample {
  std::string bytes;
  std::string reading;
};

const std::vector<sample> valid = {
    {"+OK\r\n", "+OK"},
    {"+\r\n", "+"},
    {"-WRONGTYPE not a hash\r\n", "-WRONGTYPE not a hash"},
    {":0\r\n", ":0"},
    {":+7\r\n", ":7"},
    {":9223372036854775807\r\n", ":9223372036854775807"},
    {":-9223372036854775808\r\n", ":-9223372036854775808"},
    {"$0\r\n\r\n", "$"},
    {"$5\r\na\r\n\0b\r\n"s, R"($a\x0d\x0a\x00b)"},
    {"$-1\r\n", "_"},
    {"*-1\r\n", "_"},
    {"*0\r\n", "*[]"},
    {"*3\r\n*1\r\n*0\r\n$-1\r\n*2\r\n:1\r\n-ERR\r\n", "*[*[*[]] _ *[:1 -ERR]]"},
    {"_\r\n", "_"},
    {"#t\r\n", "#1"},
    {"#f\r\n", "#0"},
    {",-inf\r\n", ",-inf"},
    {"(-98765432109876543210987\r\n", "(-98765432109876543210987"},
    {"=6\r\ntxt:hi\r\n", "$hi"},
    {"=4\r\nmkd:\r\n", "$"},
    {"!5\r\nERR\nx\r\n", R"(-ERR\x0ax)"},
    {"%2\r\n+a\r\n~1\r\n:1\r\n+b\r\n%0\r\n", "%[+a ~[:1] +b %[]]"},
    {">2\r\n+invalidate\r\n_\r\n", ">[+invalidate _]"},
    // Attributes are dropped: before a message, empty, as an element's, and within another.
    {"|1\r\n+hits\r\n*1\r\n:9\r\n:5\r\n", ":5"},
    {"|0\r\n:5\r\n", ":5"},
    {"*2\r\n:1\r\n|1\r\n+a\r\n+b\r\n:2\r\n", "*[:1 :2]"},
    {"|1\r\n+a\r\n|1\r\n+b\r\n+c\r\n+d\r\n*1\r\n:3\r\n", "*[:3]"},
};

const std::vector<sample> malformed = {
    {"HTTP/1.1 400 Bad Request\r\n", "a value starts with an unknown type byte"},
    {"\x15\x03\x01", "a value starts with an unknown type byte"},
    {"*2\r\n:1\r\n?", "a value starts with an unknown type byte"},
    {"+OK\n", "a line does not end in CRLF"},
    {"+OK\rx", "a line does not end in CRLF"},
    {"$1\rx", "a line does not end in CRLF"},
    {":\r\n", "an integer is not valid"},
    {":1x\r\n", "an integer is not valid"},
    {":+-1\r\n", "an integer is not valid"},
    {":9223372036854775808\r\n", "an integer is not valid"},
    {"$\r\n", "a length is not a number"},
    {"$?\r\n", "a length is not a number"},
    {"$-2\r\n", "a length is negative"},
    {"!-1\r\n", "a length is negative"},
    {"%-1\r\n", "a length is negative"},
    {"*9999999999999", "a length has too many digits"},
    {"$1\r\nab\r\n", "a string is longer than its stated length"},
    {"=3\r\ntxt\r\n", "a verbatim string has no format"},
    {"#x\r\n", "a boolean is neither t nor f"},
    {",\r\n", "a real number is empty"},
    {"(1.5\r\n", "a big number is not valid"},
    {"_0\r\n", "a null has content"},
};

std::string nested(std::size_t depth) {
  std::string bytes;
  for (std::size_t i = 0; i < depth; ++i) bytes += "*1\r\n";
  return bytes;
}

void expect_at_every_split(const std::string& bytes, const std::string& reading) {
  SCOPED_TRACE(proto::printable(bytes));
  EXPECT_EQ(read_stream(bytes, 1), reading);
  for (std::size_t first = 0; first <= bytes.size(); ++first) {
    ASSERT_EQ(read_stream(bytes, bytes.size(), first), reading) << "split at " << first;
  }
}

TEST(resp_parser, reads_every_type_wherever_it_is_split) {
  for (const auto& [bytes, reading] : valid) expect_at_every_split(bytes, reading + '\n');
}

TEST(resp_parser, reads_pipelined_messages_wherever_they_are_split) {
  sample all;
  for (const auto& [bytes, reading] : valid) {
    all.bytes += bytes;
    all.reading += reading + '\n';
  }
  expect_at_every_split(all.bytes, all.reading);
}

TEST(resp_parser, waits_for_the_last_byte) {
  for (const auto& [bytes, reading] : valid) {
    for (std::size_t size = 1; size < bytes.size(); ++size) {
      EXPECT_EQ(read_stream(bytes.substr(0, size)), "incomplete") << reading << " cut to " << size;
    }
  }
}

TEST(resp_parser, says_what_is_malformed_wherever_it_is_split) {
  for (const auto& [bytes, problem] : malformed) {
    expect_at_every_split(bytes, "malformed: " + problem);
  }
}

TEST(resp_parser, never_recovers_from_malformed_input) {
  resp::parser parser;
  ASSERT_EQ(parser.parse("?"), status::malformed);
  EXPECT_EQ(parser.parse("+OK\r\n"), status::malformed);
}

TEST(resp_parser, refuses_a_string_over_512_mib_from_its_header_alone) {
  for (const std::string marker : {"$", "=", "!"}) {
    EXPECT_EQ(read_stream(marker + "536870912\r\n"), "incomplete");
    EXPECT_EQ(read_stream(marker + "536870913\r\n"), "malformed: a string is longer than 512 MiB");
  }
}

TEST(resp_parser, refuses_nesting_beyond_128_from_the_headers_alone) {
  EXPECT_EQ(resp::parser().parse(nested(128) + ":1\r\n"), status::complete);
  EXPECT_EQ(read_stream(nested(129)), "malformed: values are nested over 128 deep");
  EXPECT_EQ(read_stream(nested(128) + "|1\r\n"), "malformed: values are nested over 128 deep");
}

TEST(resp_parser, refuses_an_endless_line) {
  const std::string longest = '+' + std::string(resp::max_line_bytes, 'x');
  EXPECT_EQ(read_stream(longest + "\r\n", 1000), longest + '\n');
  EXPECT_EQ(read_stream(longest + 'x', 1000), "malformed: a line is longer than 64 KiB");
}

TEST(resp_parser, spends_no_memory_on_a_claimed_count) {
  std::string claims;  // Four terabytes of tokens, if they were believed.
  for (std::size_t i = 0; i < resp::max_depth; ++i) claims += "*2147483647\r\n";
  EXPECT_EQ(read_stream(claims), "incomplete");
  EXPECT_EQ(read_stream("*2147483648\r\n"), "malformed: an aggregate has over 2^31 elements");
  EXPECT_EQ(read_stream("%1073741824\r\n"), "malformed: an aggregate has over 2^31 elements");
}

TEST(resp_parser, shrinking_keeps_a_message_that_is_half_read) {
  std::string bytes = "*1000\r\n";
  for (int i = 0; i < 1000; ++i) resp::append_header(bytes, ':', i);
  resp::parser parser;
  ASSERT_EQ(parser.parse(std::string_view(bytes).substr(0, bytes.size() - 1)), status::incomplete);
  parser.shrink();
  ASSERT_EQ(parser.parse(bytes), status::complete);
  EXPECT_EQ(parser.message()[999].integer(), 999);
  parser.shrink();
  ASSERT_EQ(parser.parse("+next\r\n"), status::complete);
  EXPECT_EQ(parser.message().text(), "next");
}

TEST(resp_view, finds_a_key_in_either_protocol_and_never_takes_a_value_for_one) {
  for (const std::string header : {"%3\r\n", "*6\r\n"}) {
    const message map(header + "+a\r\n+b\r\n+list\r\n*2\r\n+c\r\n+d\r\n+b\r\n+found\r\n");
    EXPECT_EQ(map.view().find_text("b"), "found");
    EXPECT_EQ(outline(map.view().find("list").value()), "*[+c +d]");
    EXPECT_FALSE(map.view().find("c"));
    EXPECT_FALSE(map.view().find("found"));
  }
}

TEST(resp_view, gives_nothing_for_an_accessor_of_another_type) {
  const message all("*3\r\n:7\r\n$1\r\n8\r\n*1\r\n+x\r\n");
  EXPECT_EQ(all.view()[0].text(), "");
  EXPECT_EQ(all.view()[1].integer(), 0);
  EXPECT_EQ(all.view()[1].size(), 0U);
  EXPECT_TRUE(all.view()[1].begin() == all.view()[1].end());
  EXPECT_EQ(all.view()[2].text(), "");
  EXPECT_FALSE(all.view()[2].find("x"));
}

TEST(resp_writer, encodes_commands_and_the_widest_number) {
  std::string out;
  resp::append_command(out, {"SET", "a\r\n", ""});
  resp::append_header(out, ':', std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(out, "*3\r\n$3\r\nSET\r\n$3\r\na\r\n\r\n$0\r\n\r\n:-9223372036854775808\r\n");
}

TEST(resp_writer, predicts_a_strings_size_at_each_power_of_ten) {
  for (const std::size_t size : {0, 9, 10, 99, 100, 99'999, 100'000}) {
    std::string out;
    resp::append_string(out, std::string(size, 'x'));
    EXPECT_EQ(resp::string_bytes(size), out.size());
  }
}

TEST(text, info_field_matches_whole_names_only) {
  constexpr std::string_view info = "# Server\r\nzone_id:1\r\nmy_zone:2\r\nzone:az:a\r\nlast:z";
  EXPECT_EQ(proto::info_field(info, "zone"), "az:a");
  EXPECT_EQ(proto::info_field(info, "last"), "z");
  EXPECT_EQ(proto::info_field(info, "zon"), "");
}

TEST(text, printable_escapes_and_shortens) {
  EXPECT_EQ(proto::printable("a\x1b[2J\xff"), R"(a\x1b[2J\xff)");
  EXPECT_EQ(proto::printable("abcd", 3), "abc...");
  EXPECT_EQ(proto::printable("abc", 3), "abc");
}

}  // namespace
}  // namespace slotwise::test
