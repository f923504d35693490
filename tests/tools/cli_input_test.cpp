// How `slotwise cli` reads its input.
#include <sstream>

#include <gtest/gtest.h>

#include "cli/input.hpp"
#include "terminal.hpp"

namespace slotwise::program::cli {
namespace {

using words = std::vector<std::string>;

TEST(cli_input, words_are_split_at_any_white_space) {
  EXPECT_EQ(*split_words(" \tSET  a\tb\r"), (words{"SET", "a", "b"}));
  EXPECT_EQ(*split_words("\xEF\xBB\xBFPING"), words{"PING"});
  EXPECT_EQ(*split_words(" \r"), words{});
}

TEST(cli_input, only_double_quotes_know_escapes) {
  EXPECT_EQ(*split_words(R"("a b" "" "\x41\n\"\\" "\xZZ" "\x4")"),
            (words{"a b", "", "A\n\"\\", "xZZ", "x4"}));
  EXPECT_EQ(*split_words(R"('a "b"' 'it\'s' '\n' a\n key="v w")"),
            (words{"a \"b\"", "it's", "\\n", "a\\n", "key=v w"}));
}

TEST(cli_input, a_quote_that_is_open_or_does_not_end_its_word_is_an_error) {
  for (const char* line : {R"(GET "a)", "GET 'a", R"(GET "a\")", R"(GET "a\)", R"(GET "a"b)"}) {
    const auto split = split_words(line);
    ASSERT_FALSE(split) << line;
    EXPECT_EQ(split.error().kind(), errc::invalid_command);
  }
}

TEST(cli_input, every_byte_that_is_printed_in_quotes_reads_back) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(*split_words(in_quotes(bytes)), words{bytes});
}

TEST(cli_input, the_last_line_needs_no_newline) {
  std::stringbuf input("a\n\nb");
  EXPECT_EQ(read_line(input), "a");
  EXPECT_EQ(read_line(input), "");
  EXPECT_EQ(read_line(input), "b");
  EXPECT_EQ(read_line(input), std::nullopt);
}

TEST(cli_input, a_line_over_the_limit_is_refused) {
  std::stringbuf input("1234\n12345\n");
  EXPECT_EQ(read_line(input, 4), "1234");
  EXPECT_THROW(read_line(input, 4), std::runtime_error);
}

}  // namespace
}  // namespace slotwise::program::cli
