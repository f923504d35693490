// A command as the client handles it: encoded bytes, and what routing must know. Not for users.
#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <slotwise/address.hpp>
#include <slotwise/detail/number.hpp>
#include <slotwise/proto/command_table.hpp>
#include <slotwise/read_policy.hpp>
#include <slotwise/resp/writer.hpp>
#include <slotwise/slot.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/time_span.hpp>
#include <slotwise/wait_time.hpp>

namespace slotwise {
class word;
}

namespace slotwise::proto {
struct command_description;
}

namespace slotwise::detail {

/// A range of arguments, as opposed to a string, which is one.
template <class T>
concept argument_range = !text<std::remove_cvref_t<T>> && requires(T& range) {
  std::begin(range) != std::end(range);  // As std::ranges::range, whose header is slow to compile.
};

/// What a caller may override for one command or a whole batch.
struct call_options {
  static constexpr auto unset = std::chrono::nanoseconds::min();

  std::chrono::nanoseconds timeout = unset;
  std::optional<read_policy> read;
  std::uint32_t cache_ms = 0;  ///< How old an answer from the near cache may be. 0 asks for none.
  const void* trace_parent = nullptr;

  void allow_cache(time_span max_age) noexcept {
    const auto ms = max_age.milliseconds();
    cache_ms = ms <= 0 ? 0 : static_cast<std::uint32_t>(ms < UINT32_MAX ? ms : UINT32_MAX);
  }
};

/// Bytes that live inside the object while they are few.
class small_bytes {
public:
  small_bytes() noexcept = default;
  small_bytes(const small_bytes& other) {
    std::memcpy(extend(other.size_), other.data(), other.size_);
  }
  small_bytes(small_bytes&& other) noexcept { take(other); }
  small_bytes& operator=(const small_bytes& other) { return *this = small_bytes(other); }
  small_bytes& operator=(small_bytes&& other) noexcept {
    if (this != &other) take(other);
    return *this;
  }
  ~small_bytes() = default;

  char* data() noexcept { return heap_ ? heap_.get() : inline_.data(); }
  const char* data() const noexcept { return heap_ ? heap_.get() : inline_.data(); }
  std::size_t size() const noexcept { return size_; }

  /// Adds `count` bytes for the caller to fill, and returns the first.
  char* extend(std::size_t count) {
    if (size_ + count > capacity_) grow(size_ + count);
    size_ += count;
    return data() + size_ - count;
  }

private:
  static constexpr std::size_t inline_bytes = 72;

  void grow(std::size_t needed);
  void take(small_bytes& other) noexcept {
    heap_ = std::move(other.heap_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, inline_bytes);
    inline_ = other.inline_;
  }

  std::unique_ptr<char[]> heap_;
  std::size_t size_ = 0;
  std::size_t capacity_ = inline_bytes;
  std::array<char, inline_bytes> inline_{};
};

struct script_text {
  std::string source;
  std::string hash;
};

/// Built word by word with add(), then sealed.
class request {
public:
  /// `info` is the command's row. Without one, seal() looks the first words up in the table.
  explicit request(const proto::command_info* info = nullptr) : info_(info) {
    bytes_.extend(short_header_bytes);
  }

  /// One request that holds MULTI, `commands` and EXEC.
  static request transaction_of(std::span<const request> commands);
  /// What stands for a detail::procedure, which is never sent.
  static request of_procedure(const proto::command_info* known_as);

  void add(std::string_view word) {
    if (words_++ == 1) slot_ = slot_of(word);  // Right for most commands; seal() knows the rest.
    resp::write_string(bytes_.extend(resp::string_bytes(word.size())), word);
  }

  void add(std::nullptr_t) = delete;

  template <number Number>
  void add(Number value) {
    number_digits digits{};
    add(spell(value, digits));
  }

  template <std::same_as<slotwise::word> Word>
  void add(const Word& one) {
    add(one.view());
  }

  template <class First, class Second>
  void add(const std::pair<First, Second>& pair) {
    add(pair.first);
    add(pair.second);
  }

  template <argument_range Range>
  void add(Range&& range) {
    for (auto&& element : range) add(element);
  }

  /// Finishes the encoding, finds the slot, and notes what would keep it from being sent.
  void seal();

  std::string_view wire() const noexcept { return {bytes_.data(), bytes_.size()}; }
  bool is(proto::command_flags any_of) const noexcept { return (flags_ & any_of) != 0; }
  /// Its first word, which it must have.
  std::string_view name() const noexcept;
  bool runs_script() const noexcept;
  bool has_key() const noexcept { return has_key_; }
  /// Of its first key, on a cluster. The core goes by `call::slot`.
  hash_slot slot() const noexcept { return slot_; }
  /// Replaces `found` with its keys, which point into the request.
  void keys(std::vector<std::string_view>& found) const;
  /// Null if the table does not have the command.
  const proto::command_info* row() const noexcept { return info_; }
  /// Its first argument, if the table says that this is its one key. Quicker than keys().
  std::optional<std::string_view> only_key() const noexcept;

  /// What few requests have.
  struct rarities {
    std::string problem;  ///< Why it cannot be sent, if it cannot.
    bool cross_slot = false;
    bool unlisted = false;  ///< The table does not have it, so its keys and flags are a guess.
    std::optional<address> node;
    std::optional<std::chrono::milliseconds> blocks_for;  ///< Zero for no limit.
    std::shared_ptr<const script_text> script;            ///< Of EVALSHA or EVALSHA_RO.
    std::uint32_t queued = 0;       ///< For a transaction, how many replies come before its own.
    std::vector<std::string> keys;  ///< If the table cannot give them, as for a transaction.
    bool procedure = false;
    bool subscribes = false;
  };
  const rarities* rare() const noexcept { return rare_.get(); }

  void pin_to(address node);
  void route_by(std::string_view key);
  void block_for(wait_time wait);
  /// A copy of an unlisted request with the keys and flags that a server gave, unless they are the
  /// guess.
  std::optional<request> described_by(const proto::command_description& description) const;
  void attach(std::shared_ptr<const script_text> script);
  /// For a command that the core sends on a leased connection.
  void allow_state();
  /// Appends the start of EVAL or EVAL_RO with the script's source, and gives the rest.
  std::string_view spell_out_script(std::string& out) const;
  void mark_subscribing() { own_rarities().subscribes = true; }
  void mark_idempotent() noexcept { flags_ |= proto::flag::harmless; }

  call_options overrides;

private:
  static constexpr std::size_t short_header_bytes = 4;  // "*2\r\n"

  void write_header();
  void analyse();
  void adopt_keys(std::span<const std::string_view> keys, rarities& rare);
  rarities& own_rarities();

  small_bytes bytes_;
  const proto::command_info* info_;
  std::shared_ptr<const rarities> rare_;
  std::uint32_t words_ = 0;
  hash_slot slot_{};
  proto::command_flags flags_ = 0;
  bool has_key_ = false;
};

/// A string literal as a template argument.
template <std::size_t Size>
struct command_name {
  std::array<char, Size> letters{};

  consteval command_name(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) letters[i] = literal[i];
  }
  constexpr std::string_view view() const noexcept { return {letters.data(), Size - 1}; }
};

/// The table's row for a command, looked up once.
template <command_name Name>
const proto::command_info* row() noexcept {
  static const proto::command_info* const info = proto::find_command(Name.view());
  return info;
}

}  // namespace slotwise::detail
