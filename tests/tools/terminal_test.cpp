// What the program lets through to a terminal.
#include "terminal.hpp"

#include <gtest/gtest.h>

namespace slotwise::program {
namespace {

TEST(terminal, utf8_is_told_from_other_bytes) {
  for (const char* text : {"", "ada", "\xC3\xA9", "\xE2\x82\xAC", "\xF4\x8F\xBF\xBF"}) {
    EXPECT_TRUE(is_utf8(text)) << escaped(text);
  }
  // Stray, cut short, overlong, a surrogate, beyond Unicode, too long a sequence.
  for (const char* bytes : {"\x80", "\xE2\x82", "\xC3(", "\xC0\xAF", "\xE0\x9F\xBF", "\xED\xA0\x80",
                            "\xF4\x90\x80\x80", "\xF8\x88\x80\x80\x80", "\xFF"}) {
    EXPECT_FALSE(is_utf8(bytes)) << escaped(bytes);
  }
}

TEST(terminal, control_characters_are_escaped_and_letters_are_not) {
  EXPECT_EQ(escaped("\x1B[2J\r\n\x7F"), R"(\x1b[2J\r\n\x7f)");
  EXPECT_EQ(escaped("\xC2\x9B"), R"(\xc2\x9b)");
  EXPECT_EQ(escaped("caf\xC3\xA9\xFF"), "caf\xC3\xA9\\xff");
}

TEST(terminal, lines_stay_lines_but_a_lone_return_does_not_overwrite_one) {
  EXPECT_EQ(escaped_lines("a\r\nb\rc\n\nd"), "a\nb\\rc\n\nd");
}

TEST(terminal, a_shell_word_is_quoted_only_if_it_must_be) {
  EXPECT_EQ(shell_word("http://Db-1:2379,db_2/a.b"), "http://Db-1:2379,db_2/a.b");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("ada's $HOME"), R"('ada'\''s $HOME')");
}

}  // namespace
}  // namespace slotwise::program
