// The parameter types through which commands take strings, numbers and any range of them.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

#include <slotwise/detail/number.hpp>
#include <slotwise/detail/request.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise {

/// One argument: a string of any bytes, or a number, which is sent in decimal. Like a string_view,
/// it does not own a string.
class word {
public:
  template <detail::text Text>
  word(const Text& text) : held_{.text = text} {}

  template <detail::number Number>
  word(Number value) noexcept
      : held_{.digits = {}}, digit_count_(detail::spell(value, held_.digits).size()) {}

  std::string_view view() const noexcept {
    return digit_count_ == 0 ? held_.text : std::string_view(held_.digits.data(), digit_count_);
  }

private:
  // A union, so that a string does not pay for clearing the digits.
  union {
    std::string_view text;
    detail::number_digits digits;
  } held_;
  std::size_t digit_count_ = 0;
};

/// A parameter that takes one `Element`, a braced list of them, or any range whose elements convert
/// to one. It refers to what it was given and reads it once, so use it only as a parameter.
template <class Element>
class list_of {
public:
  list_of(std::initializer_list<Element> elements) noexcept
      : source_(std::data(elements)), size_(elements.size()), read_(&read_array<Element>) {}

  template <class One>
    requires std::convertible_to<const One&, Element>
  list_of(const One& element) noexcept : source_(&element), size_(1), read_(&read_array<One>) {}

  template <detail::argument_range Range>
    requires std::convertible_to<decltype(*std::begin(std::declval<Range&>())), Element>
  list_of(Range&& range) noexcept
      : source_(&range), read_(&read_range<std::remove_reference_t<Range>>) {}

  list_of(const list_of&) = delete;
  list_of& operator=(const list_of&) = delete;
  ~list_of() = default;

  template <class Visit>
  void for_each(Visit visit) const {
    read_(*this, &visit,
          [](void* state, const Element& next) { (*static_cast<Visit*>(state))(next); });
  }

private:
  using visitor = void (*)(void* state, const Element& next);

  template <class Stored>
  static void read_array(const list_of& self, void* state, visitor visit) {
    const auto* const first = static_cast<const Stored*>(self.source_);
    for (std::size_t i = 0; i < self.size_; ++i) visit(state, first[i]);
  }

  // `Range` is const if the caller's was. Some views can be read only when they are not.
  template <class Range>
  static void read_range(const list_of& self, void* state, visitor visit) {
    for (auto&& next : *static_cast<Range*>(const_cast<void*>(self.source_))) visit(state, next);
  }

  const void* source_;
  std::size_t size_ = 0;
  void (*read_)(const list_of&, void* state, visitor);
};

/// `"a"`, `{"a", "b"}`, a `std::vector<std::string>`, a view. No key is a number.
using key_list = list_of<text_view>;

/// Fields, members or elements: `"a"`, `{"a", "b"}`, a `std::vector<int>`, a view.
using word_list = list_of<word>;

/// Names with their values: `{{"name", "ada"}, {"age", 36}}`, a `std::map`, any range of pairs.
using pair_list = list_of<std::pair<word, word>>;

namespace detail {

template <class T>
concept word_like = text<T> || number<T> || std::same_as<T, word>;

template <class T>
inline constexpr bool is_word_pair = false;
template <class First, class Second>
inline constexpr bool is_word_pair<std::pair<First, Second>> =
    word_like<std::remove_cvref_t<First>> && word_like<std::remove_cvref_t<Second>>;

template <class Range>
using range_element = std::remove_cvref_t<decltype(*std::begin(std::declval<Range&>()))>;

/// Not a map, whose values would be taken for keys too.
template <class T>
concept key_range = argument_range<T> && text<range_element<T>>;

/// Keys, each with one value.
template <class T>
concept pair_range = argument_range<T> && is_word_pair<range_element<T>>;

/// What a braced list is taken for, since no type is deduced from one.
using braced_keys = std::initializer_list<text_view>;
using braced_pairs = std::initializer_list<std::pair<word, word>>;

/// Writes commands. Types of options befriend it.
class draft;

}  // namespace detail
}  // namespace slotwise
