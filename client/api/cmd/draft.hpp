// A typed command while it is being written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/cmd/expiry.hpp>
#include <slotwise/cmd/streams.hpp>
#include <slotwise/command.hpp>

namespace slotwise::detail {

/// Converts to a command of any type, so that a builder names its result only once.
class draft {
public:
  draft(const proto::command_info& row, std::string_view name);

  /// Each part is a word, a list, or a type of options. A duration is sent in milliseconds, and a
  /// time in those since 1970.
  template <class... Parts>
  draft& add(const Parts&... parts) {
    (put(parts), ...);
    return *this;
  }
  template <class... Parts>
  draft& add_if(bool condition, const Parts&... parts) {
    return condition ? add(parts...) : *this;
  }
  /// Adds the keyword unless it is empty.
  draft& add_keyword(std::string_view keyword) { return add_if(!keyword.empty(), keyword); }
  /// Adds both if there is a value.
  draft& add_option(std::string_view keyword, std::optional<std::int64_t> value);
  /// Adds options that need to know more in order to be written.
  template <class Options, class Context>
  draft& add_for(const Options& options, const Context& context) {
    options.write(*this, context);
    return *this;
  }

  /// Adds how many elements the list has, and then these.
  draft& add_counted(const key_list& keys);
  draft& add_counted(const word_list& words);
  draft& add_counted(const pair_list& pairs);
  /// The wait of a blocking pop, which is in seconds.
  draft& add_wait(wait_time wait);

  /// A command that stores a value drops the expiry unless told; one that reads keeps it.
  draft& add_expiry_of_write(expiry change);
  draft& add_expiry_of_read(expiry change);

  template <class T>
  operator command<T>() {
    request_.seal();
    return access::from_sealed<T>(std::move(request_));
  }

private:
  void put(const word& one) { request_.add(one.view()); }
  void put(time_span time) { put(time.milliseconds()); }
  void put(system_time when) { put(when.since_1970()); }
  void put(expire_if condition);
  void put(const key_list& keys);
  void put(const word_list& words);
  void put(const pair_list& pairs);
  void put(stream_id id);
  void put(const list_of<stream_id>& ids);
  void put(const std::vector<std::string>& words) { request_.add(words); }

  template <class Part>
    requires text<Part> || number<Part>
  void put(const Part& part) {
    request_.add(part);
  }
  template <class Options>
    requires(!text<Options> && !number<Options>)
  void put(const Options& options) {
    options.write(*this);
  }

  draft& add_time(expiry change);

  request request_;
};

/// The command `Name`, with the parts that follow it.
template <command_name Name, class... Parts>
draft draft_of(const Parts&... parts) {
  draft started(*row<Name>(), Name.view());
  started.add(parts...);
  return started;
}

/// Copies of the words, for options to keep.
std::vector<std::string> copy_words(const word_list& words);

}  // namespace slotwise::detail
