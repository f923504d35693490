// Drawing with the few escape sequences that every terminal of this century knows.
#include "top/screen.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include <slotwise/proto/utf8.hpp>

#include "terminal.hpp"

namespace slotwise::program::top {
namespace {

// The other screen, no cursor, and no wrapping, since characters may be wider than `cut` knows.
constexpr std::string_view take_over = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view give_back = "\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l";

/// A terminal that has gone also ends the input, or sends SIGHUP.
void put(std::string_view text) noexcept {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
  static_cast<void>(std::fflush(stdout));
}

std::string_view cut(std::string_view text, std::size_t columns) {
  std::size_t size = 0;
  for (; columns > 0 && size < text.size(); --columns) {
    size += std::max<std::size_t>(proto::first_character(text.substr(size)).size, 1);
  }
  return text.substr(0, size);
}

std::string_view look_of(line_style style) {
  const char* const no_colour = std::getenv("NO_COLOR");
  if (style == line_style::plain) return "";
  if (style == line_style::heading) return "\x1b[4m";
  return no_colour != nullptr && *no_colour != '\0' ? "\x1b[1m" : "\x1b[1;31m";
}

}  // namespace

bool screen::is_available() {
  const char* const kind = std::getenv("TERM");
  return ::isatty(STDOUT_FILENO) == 1 && !is_in_background(STDOUT_FILENO) &&
         !is_in_background(STDIN_FILENO) && kind != nullptr && std::string_view(kind) != "dumb";
}

void screen::enter() {
  if (termios modes{}; ::tcgetattr(STDIN_FILENO, &modes) == 0) {
    modes_ = modes;
    modes.c_lflag &= ~tcflag_t{ICANON | ECHO};
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VSUSP] =
        _POSIX_VDISABLE;  // Read as a key, so that the terminal is given back first.
    ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  put(take_over);
  drawn_.clear();
}

void screen::leave() noexcept {
  if (modes_) ::tcsetattr(STDIN_FILENO, TCSANOW, &*modes_);
  put(give_back);
}

void screen::draw() {
  winsize window{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  const std::ptrdiff_t height = window.ws_row != 0 ? window.ws_row : 24;
  const std::size_t width = window.ws_col != 0 ? window.ws_col : 80;
  const std::ptrdiff_t all = std::ssize(lines_);
  page_ = height > 2 ? height - 1 : height;
  first_ = std::clamp<std::ptrdiff_t>(first_, 0, std::max<std::ptrdiff_t>(all - page_, 0));

  std::string frame;
  for (std::ptrdiff_t row = 0; row < height; ++row) {
    frame += fmt::format("\x1b[{};1H\x1b[K", row + 1);
    if (row == page_) {
      const std::string place =
          fmt::format("  j, k: scroll  lines {}-{} of {}", first_ + 1, first_ + page_, all);
      frame += fmt::format("\x1b[7m{}\x1b[m", cut("q: quit" + (all > page_ ? place : ""), width));
    } else if (first_ + row < all) {
      const styled_line& line = lines_[static_cast<std::size_t>(first_ + row)];
      frame += fmt::format("{}{}\x1b[m", look_of(line.style), cut(line.text, width));
    }
  }
  if (frame != drawn_) put(frame);
  drawn_ = std::move(frame);
}

bool screen::obey(std::string_view keys) {
  const auto take = [&](std::string_view key) {
    const bool pressed = keys.starts_with(key);
    if (pressed) keys.remove_prefix(key.size());
    return pressed;
  };
  while (!keys.empty()) {
    if (take("q")) return false;
    if (take("j") || take("\x1b[B")) {
      ++first_;
    } else if (take("k") || take("\x1b[A")) {
      --first_;
    } else if (take(" ") || take("\x1b[6~")) {
      first_ += page_;
    } else if (take("b") || take("\x1b[5~")) {
      first_ -= page_;
    } else if (take("\x1a")) {
      leave();
      static_cast<void>(std::raise(SIGTSTP));
      enter();
    } else {
      keys.remove_prefix(1);
    }
  }
  return true;
}

bool screen::attend(std::chrono::milliseconds limit) {
  draw();
  pollfd input{.fd = modes_ ? STDIN_FILENO : -1, .events = POLLIN};
  if (::poll(&input, 1, static_cast<int>(limit.count())) <= 0) return true;
  std::array<char, 64> keys{};
  const auto size = ::read(STDIN_FILENO, keys.data(), keys.size());
  return size > 0 && obey({keys.data(), static_cast<std::size_t>(size)});
}

}  // namespace slotwise::program::top
