"""Drives redis-py's cluster client: with_redis_py.py PORT PROTOCOL PASSWORD"""
import sys

from redis.cluster import RedisCluster

port, protocol, password = sys.argv[1:]
assert protocol == "2", "Debian's redis-py has no RESP3"
db = RedisCluster(host="127.0.0.1", port=int(port), password=password or None, client_name="py")
keys = [f"key:{n}" for n in range(100)]
every_byte = bytes(range(256))

for key in keys:
    assert db.set(key, key.encode() + every_byte, ex=3600)
assert db.mget_nonatomic(keys) == [key.encode() + every_byte for key in keys]
assert 3000 < db.ttl(keys[0]) <= 3600
assert db.get("missing") is None
assert {key.decode() for key in db.scan_iter(match="key:*", count=7)} == set(keys)
assert db.dbsize(target_nodes=RedisCluster.PRIMARIES) == len(keys)

pipeline = db.pipeline()
pipeline.hset("hash", mapping={"a": 1, "b": 2}).hgetall("hash").incrbyfloat("number", 1.5)
assert pipeline.execute() == [2, {b"a": b"1", b"b": b"2"}, 1.5]
assert db.delete("hash", "number") == 2

# The client asks the server where the keys of a command are, and parses these replies itself.
assert db.execute_command("COPY", keys[0], "{key:0}copy") and db.unlink("{key:0}copy") == 1
assert len(db.cluster_nodes()) == 3
assert db.cluster_info()["cluster_state"] == "ok"
assert db.info()["cluster_enabled"] == 1
assert db.client_info()["name"] == "py"
print("passed")
