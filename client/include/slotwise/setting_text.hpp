// The parameter type of connection strings and other settings that come as text.
#pragma once

#include <string_view>
#include <type_traits>

#include <slotwise/text_view.hpp>

namespace slotwise {

/// Any string, which it does not own. A null pointer, which `getenv` gives for a variable that is
/// not set, counts as an empty one, and so leads to an error instead of a crash.
class setting_text {
public:
  template <detail::text Text>
  constexpr setting_text(const Text& text) {
    if constexpr (std::is_pointer_v<Text>) {
      if (text == nullptr) return;
    }
    view_ = text;
  }

  constexpr operator std::string_view() const noexcept { return view_; }

private:
  std::string_view view_;
};

}  // namespace slotwise
