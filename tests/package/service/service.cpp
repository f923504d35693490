// Writes a key with the blocking client, and prints what the asynchronous one reads back.
#include <iostream>

#include <slotwise/async_client.hpp>
#include <slotwise/client.hpp>

#include <asio/io_context.hpp>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  slotwise::client::connect(argv[1])->set("greeting", "hello").value();

  asio::io_context loop;
  slotwise::async_client db(loop.get_executor(), slotwise::options::parse(argv[1]).value());
  db.async_connect([&](const slotwise::result<void>& connected) {
    connected.value();
    db.async_exec(slotwise::cmd::get("greeting"), [&](const auto& greeting) {
      std::cout << greeting->value() << '\n';
      loop.stop();
    });
  });
  loop.run();
}
