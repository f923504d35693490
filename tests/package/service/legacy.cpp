// hiredis code with a new line to connect. Prints hiredis's version if every reply is right.
#include <cstdio>
#include <string_view>

#include <slotwise/hiredis.hpp>

namespace {

bool holds(const redisReply* reply, int type, std::string_view text) {
  return reply != nullptr && reply->type == type &&
         std::string_view(reply->str, reply->len) == text;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  auto* c = slotwise::hiredis::connect(argv[1]);
  redisAppendCommand(c, "SET %s %b", "name", "ada", std::size_t{3});
  redisAppendCommand(c, "EVAL %s 1 name", "return {7, redis.call('GET', KEYS[1]), false}");
  redisAppendCommand(c, "INCR name");

  redisReply* replies[3] = {};
  for (redisReply*& reply : replies) {
    if (redisGetReply(c, reinterpret_cast<void**>(&reply)) == REDIS_OK) continue;
    std::puts(c->errstr);
    return 1;
  }
  const redisReply& array = *replies[1];
  const bool right =
      holds(replies[0], REDIS_REPLY_STATUS, "OK") && array.elements == 3 &&
      array.element[0]->integer == 7 && holds(array.element[1], REDIS_REPLY_STRING, "ada") &&
      array.element[2]->type == REDIS_REPLY_NIL && replies[2]->type == REDIS_REPLY_ERROR;
  for (redisReply* reply : replies) freeReplyObject(reply);
  redisFree(c);
  if (right) std::printf("hiredis %d.%d works\n", HIREDIS_MAJOR, HIREDIS_MINOR);
  return right ? 0 : 1;
}
