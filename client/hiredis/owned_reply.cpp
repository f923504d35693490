// Building a redisReply as hiredis's own reader does.
#include "owned_reply.hpp"

#include <new>

namespace slotwise::hiredis {
namespace {

template <class T>
T* allocate_zeroed(std::size_t count) {
  void* const memory = hi_calloc(count, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

owned_reply blank_reply(int type) {
  owned_reply made(allocate_zeroed<redisReply>(1));
  made->type = type;
  return made;
}

}  // namespace

owned_reply text_reply(int type, std::string_view text) {
  owned_reply made = blank_reply(type);
  made->str = allocate_zeroed<char>(text.size() + 1);
  made->len = text.copy(made->str, text.size());
  return made;
}

owned_reply integer_reply(std::int64_t value) {
  owned_reply made = blank_reply(REDIS_REPLY_INTEGER);
  made->integer = value;
  return made;
}

owned_reply array_reply(std::size_t elements) {
  owned_reply made = blank_reply(REDIS_REPLY_ARRAY);
  if (elements > 0) made->element = allocate_zeroed<redisReply*>(elements);
  made->elements = elements;
  return made;
}

// The parser limits the depth of this recursion.
owned_reply copy_reply(resp::view value) {
  if (value.is_aggregate()) {
    owned_reply array = array_reply(value.size());
    redisReply** next = array->element;
    for (const resp::view element : value) *next++ = copy_reply(element).release();
    return array;
  }
  switch (value.kind()) {
    case resp::type::null: return blank_reply(REDIS_REPLY_NIL);
    case resp::type::integer:
    case resp::type::boolean: return integer_reply(value.integer());
    case resp::type::status: return text_reply(REDIS_REPLY_STATUS, value.text());
    case resp::type::error: return text_reply(REDIS_REPLY_ERROR, value.text());
    default: return text_reply(REDIS_REPLY_STRING, value.text());
  }
}

}  // namespace slotwise::hiredis
