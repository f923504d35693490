// An element's bytes, score and ID follow from its number, so that every reply can be checked.
#include "servers/collection_kinds.hpp"

#include <algorithm>
#include <functional>

#include <slotwise/resp/writer.hpp>

#include "servers/records.hpp"

namespace slotwise::bench {
namespace {
namespace kinds {

using word_list = std::vector<std::string>;
using words_for = std::function<word_list(std::uint64_t)>;
using text_for = decltype(dialogue::reply);
using effect = point_operation::effect;

// Each command of a filling writes again most pages that there are, so it adds many elements.
constexpr std::uint64_t elements_per_batch = 100'000;

std::string element(std::uint64_t number, std::size_t bytes = element_bytes) {
  std::string text(bytes, '\0');
  write_value(text, number);
  return text;
}

void append_words(std::string& out, std::string_view name, const word_list& words) {
  resp::append_header(out, '*', 2 + std::ssize(words));
  resp::append_string(out, name);
  resp::append_string(out, collection_key);
  for (const std::string& word : words) resp::append_string(out, word);
}

text_for command(std::string_view name, words_for words) {
  return [name, words = std::move(words)](std::uint64_t number, std::string& out) {
    append_words(out, name, words(number));
  };
}

text_for integer(std::function<std::uint64_t(std::uint64_t)> value) {
  return [value = std::move(value)](std::uint64_t number, std::string& out) {
    resp::append_header(out, ':', static_cast<std::int64_t>(value(number)));
  };
}

text_for always(std::uint64_t value) {
  return integer([value](std::uint64_t) { return value; });
}

traffic in_turn(std::uint64_t requests, std::size_t depth, dialogue words) {
  return {.what = verb::other,
          .keys = requests,
          .in_order = true,
          .connections = 1,
          .depth = depth,
          .requests = requests,
          .other = std::move(words)};
}

// A reply is the number of new elements, or with `gives_size` that of all.
traffic in_batches(std::uint64_t elements, std::string_view name, const words_for& words,
                   bool gives_size = false) {
  const auto start = [=](std::uint64_t batch) {
    return std::min(batch * elements_per_batch, elements);
  };
  const auto of_batch = [=](std::uint64_t batch) {
    word_list all;
    for (std::uint64_t number = start(batch); number < start(batch + 1); ++number) {
      for (std::string& word : words(number)) all.push_back(std::move(word));
    }
    return all;
  };
  const auto count = [=](std::uint64_t batch) {
    return start(batch + 1) - (gives_size ? 0 : start(batch));
  };
  return in_turn((elements + elements_per_batch - 1) / elements_per_batch, 1,
                 {command(name, of_batch), integer(count)});
}

word_list alone(std::uint64_t number) { return {element(number)}; }

collection_kind hash(std::uint64_t elements) {
  constexpr std::size_t value_bytes = element_bytes - key_bytes;
  const auto name = [](std::uint64_t n) { return word_list{element(n, key_bytes)}; };
  const auto pair = [](std::uint64_t n) {
    return word_list{element(n, key_bytes), element(n, value_bytes)};
  };
  const auto new_pair = [next = elements](std::uint64_t n) mutable {
    return word_list{element(n, key_bytes), element(next++, value_bytes)};
  };
  const auto value = [](std::uint64_t n, std::string& out) {
    resp::append_string(out, element(n, value_bytes));
  };
  return {"hash",
          in_batches(elements, "HSET", pair),
          {{"HGET", effect::reads, {command("HGET", name), value}},
           {"HSET", effect::changes, {command("HSET", new_pair), always(0)}}}};
}

collection_kind set(std::uint64_t elements) {
  return {"set",
          in_batches(elements, "SADD", alone),
          {{"SADD", effect::adds, {command("SADD", alone), always(1)}}}};
}

// ZADD moves a member to a random place, which is its costliest case.
collection_kind sorted_set(std::uint64_t elements) {
  const auto rank = [=](std::uint64_t n) { return n * 2'147'483'647 % elements; };  // A prime.
  const auto scored = [=](std::uint64_t n) {
    return word_list{std::to_string(rank(n)), element(n)};
  };
  const auto moved = [elements, draw = random_words(elements)](std::uint64_t n) mutable {
    return word_list{std::to_string(draw() % elements).append(".5"), element(n)};
  };
  return {"sorted set",
          in_batches(elements, "ZADD", scored),
          {{"ZRANK", effect::reads, {command("ZRANK", alone), integer(rank)}},
           {"ZADD", effect::changes, {command("ZADD", moved), always(0)}}}};
}

collection_kind list(std::uint64_t elements) {
  const auto length = [](std::uint64_t n) { return n + 1; };
  return {"list",
          in_batches(elements, "LPUSH", alone, true),
          {{"LPUSH", effect::adds, {command("LPUSH", alone), integer(length)}}}};
}

collection_kind stream(std::uint64_t elements) {
  const auto id = [](std::uint64_t n) { return std::to_string(n + 1).append("-0"); };
  const auto entry = [=](std::uint64_t n) { return word_list{id(n), "f", element(n)}; };
  const dialogue add{command("XADD", entry),
                     [=](std::uint64_t n, std::string& out) { resp::append_string(out, id(n)); }};
  return {"stream", in_turn(elements, 128, add), {{"XADD", effect::adds, add}}};
}

collection_kind string(std::uint64_t elements) {
  const auto whole = [=](std::uint64_t) { return word_list{element(0, elements * element_bytes)}; };
  const auto part = [next = elements](std::uint64_t n) mutable {
    return word_list{std::to_string(n * element_bytes), element(next++)};
  };
  const text_for length = always(elements * element_bytes);
  return {"string",
          in_turn(1, 1, {command("APPEND", whole), length}),
          {{"SETRANGE", effect::changes, {command("SETRANGE", part), length}}}};
}

}  // namespace kinds
}  // namespace

std::vector<collection_kind> collection_kinds(std::uint64_t elements) {
  return {kinds::hash(elements), kinds::set(elements),    kinds::sorted_set(elements),
          kinds::list(elements), kinds::stream(elements), kinds::string(elements)};
}

}  // namespace slotwise::bench
