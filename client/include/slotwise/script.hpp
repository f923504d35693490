// Lua scripts and functions.
#pragma once

#include <array>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <slotwise/arguments.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise {

/// A script's source and its hash. Make it once, and share it between threads and clients. A
/// connection carries the source the first time, and again if the server has forgotten it.
class script {
public:
  explicit script(std::string source);

  const std::string& source() const noexcept { return text_->source; }
  /// The SHA-1 by which servers know it, in hexadecimal.
  const std::string& hash() const noexcept { return text_->hash; }

private:
  friend struct detail::access;

  std::shared_ptr<const detail::script_text> text_;
};

/// In place of the keys of a script or function that has none. It runs on any primary.
inline constexpr std::array<std::string_view, 0> no_keys{};

namespace detail {

template <class T>
concept key_or_keys =
    text<std::remove_cvref_t<T>> || (key_range<T> && requires(T& keys) { std::size(keys); });

template <class T, command_name Name, class Keys, class... Arguments>
command<T> build_program(std::string_view name, Keys& keys, Arguments&&... arguments) {
  if constexpr (text<std::remove_cvref_t<Keys>>) {
    return build<T, Name>(name, 1, std::string_view(keys), std::forward<Arguments>(arguments)...);
  } else {
    return build<T, Name>(name, std::size(keys), keys, std::forward<Arguments>(arguments)...);
  }
}

template <class T>
command<T> with_source(command<T> by_hash, const script& program) {
  access::request_of(by_hash).attach(access::text_of(program));
  return by_hash;
}

}  // namespace detail

namespace cmd {

/// `keys` is one key or a range of them, in one slot. `arguments` are as for cmd::call.
template <class T = reply, detail::key_or_keys Keys = detail::braced_keys, class... Arguments>
command<T> eval(const script& program, Keys&& keys, Arguments&&... arguments) {
  return detail::with_source(detail::build_program<T, "EVALSHA">(
                                 program.hash(), keys, std::forward<Arguments>(arguments)...),
                             program);
}

/// For a script that writes nothing. Like any read, it follows the read policy and is retried.
template <class T = reply, detail::key_or_keys Keys = detail::braced_keys, class... Arguments>
command<T> eval_ro(const script& program, Keys&& keys, Arguments&&... arguments) {
  return detail::with_source(detail::build_program<T, "EVALSHA_RO">(
                                 program.hash(), keys, std::forward<Arguments>(arguments)...),
                             program);
}

/// Calls a function of a library that function_load has installed.
template <class T = reply, detail::key_or_keys Keys = detail::braced_keys, class... Arguments>
command<T> fcall(text_view function, Keys&& keys, Arguments&&... arguments) {
  return detail::build_program<T, "FCALL">(function, keys, std::forward<Arguments>(arguments)...);
}

/// For a function with the flag `no-writes`. It follows the read policy and is retried.
template <class T = reply, detail::key_or_keys Keys = detail::braced_keys, class... Arguments>
command<T> fcall_ro(text_view function, Keys&& keys, Arguments&&... arguments) {
  return detail::build_program<T, "FCALL_RO">(function, keys,
                                              std::forward<Arguments>(arguments)...);
}

/// On every node, since replicas do not learn scripts from their primaries. Gives the hash. `eval`
/// does not need it, but it finds a syntax error at start-up.
command<std::string> script_load(const script& program);
command<void> script_flush();

/// On every primary, in place of any library of the same name. Gives that name.
command<std::string> function_load(text_view library_source);
command<void> function_delete(text_view library);

}  // namespace cmd
}  // namespace slotwise
