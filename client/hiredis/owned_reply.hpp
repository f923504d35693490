// Replies in the form, and from the allocator, that freeReplyObject expects.
#pragma once

#include <hiredis/hiredis.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include <slotwise/decode.hpp>

namespace slotwise::hiredis {

struct reply_freer {
  void operator()(redisReply* reply) const noexcept { freeReplyObject(reply); }
};
using owned_reply = std::unique_ptr<redisReply, reply_freer>;

// These throw std::bad_alloc.

/// `type` is that of a string, a status or an error.
owned_reply text_reply(int type, std::string_view text);
owned_reply integer_reply(std::int64_t value);
/// Its elements are null pointers, for the caller to fill.
owned_reply array_reply(std::size_t elements);
owned_reply copy_reply(resp::view value);

}  // namespace slotwise::hiredis

template <>
struct slotwise::decoder<slotwise::hiredis::owned_reply> {
  static bool decode(resp::view from, hiredis::owned_reply& to) {
    to = hiredis::copy_reply(from);
    return true;
  }
};
