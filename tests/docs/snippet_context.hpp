// What a snippet of the docs may use without showing where it comes from.
#pragma once

#include <chrono>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include <asio/awaitable.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>

#include <slotwise/async_client.hpp>
#include <slotwise/client.hpp>

namespace cmd = slotwise::cmd;
using namespace std::chrono_literals;

extern slotwise::client db;
extern slotwise::async_client async_db;
extern asio::io_context io;
extern const std::string url;
extern const std::vector<std::string> keys;
