// A short text has the bytes of a blob, and so reads the same once the stream has an object.
#include "server/values/stream_pages.hpp"

namespace slotwise::values {

void stream_pages::open(storage::object_id object, decoder& root) {
  if (object != storage::object_id::none) pool_.emplace(data_, object, root);
}

void stream_pages::encode(std::string_view text, std::string& out) {
  if (text.size() <= blob::max_bytes_in_place) return append_sized(out, text);
  blob::encode(pool(), text, out);
}

blob stream_pages::decode(decoder& in) const {
  return pool_ ? blob::decode(*pool_, in) : blob(in.sized());
}

void stream_pages::release(const blob& text) {
  if (pool_) text.release(*pool_);
}

void stream_pages::expect_end(const decoder& in) const noexcept {
  if (!in.finished()) data_.fail_as_unreadable();
}

void stream_pages::save(std::string& root) {
  if (pool_) pool_->save(root);
}

}  // namespace slotwise::values
