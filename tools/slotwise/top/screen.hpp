// The terminal as a page that can be scrolled.
#pragma once

#include <termios.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "terminal.hpp"

namespace slotwise::program::top {

/// Takes over the terminal on standard output, and leaves it as it was found.
class screen {
public:
  /// Whether standard output is a terminal that can do this, with this process in its foreground.
  static bool is_available();

  screen() { enter(); }
  screen(const screen&) = delete;
  screen& operator=(const screen&) = delete;
  ~screen() { leave(); }

  void show(std::vector<styled_line> lines) { lines_ = std::move(lines); }

  /// Draws what has changed, the window's size included, and obeys keys for up to `limit`. False
  /// if the user wants to quit.
  bool attend(std::chrono::milliseconds limit);

private:
  void enter();
  void leave() noexcept;
  void draw();
  bool obey(std::string_view keys);

  std::optional<termios> modes_;  // As they were found. Absent if input is no terminal.
  std::vector<styled_line> lines_;
  std::string drawn_;
  std::ptrdiff_t first_ = 0;
  std::ptrdiff_t page_ = 1;
};

}  // namespace slotwise::program::top
