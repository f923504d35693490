// Copies a value without knowing its type.
#include "server/values/any_value.hpp"

#include <vector>

#include "server/values/encoding.hpp"

namespace slotwise::values {

void copy_value(storage::transaction& data, const storage::record& original, std::string_view key) {
  storage::key_info info = original.info;
  if (info.object != storage::object_id::none) {
    decoder root(original.value);
    const auto count = root.fixed<page_number>();
    // The last page vouches for the count.
    if (count == 0) return data.fail_as_unreadable();
    if (!data.read_page(info.object, count - 1)) return;

    std::vector<std::string_view> pages(count);
    for (page_number page = 0; page < count; ++page) {
      pages[page] = data.read_page(info.object, page).value_or("");
    }
    if (data.incomplete()) return;
    info.object = data.create_object();
    for (page_number page = 0; page < count; ++page) data.put_page(info.object, page, pages[page]);
  }
  data.put(key, info, original.value);
}

}  // namespace slotwise::values
