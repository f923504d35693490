// The blocking client in ten lines. Run it with a connection string: blocking 127.0.0.1:7000
#include <iostream>

#include <slotwise/client.hpp>

int main(int argc, char** argv) try {
  auto db = slotwise::client::connect(argc > 1 ? argv[1] : "127.0.0.1:7000").value();
  db.set("user:1", "ada").value();                          // value() throws if the call failed.
  for (const auto& name : db.mget({"user:1", "user:2"})) {  // Any slots, and a result for each.
    std::cout << (name ? name->value_or("(nobody)") : name.error().message()) << '\n';
  }
} catch (const slotwise::bad_result_access& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
