// Drives ioredis's cluster client: node with_ioredis.js PORT PROTOCOL PASSWORD
const assert = require("node:assert/strict");
const { Cluster } = require("ioredis");

async function main(port, protocol, password) {
  const db = new Cluster([{ host: "127.0.0.1", port: Number(port) }], {
    redisOptions: { protocol: Number(protocol), password: password || undefined },
  });
  const keys = Array.from({ length: 100 }, (_, n) => `key:${n}`);
  const everyByte = Buffer.from(Array.from({ length: 256 }, (_, n) => n));

  await Promise.all(keys.map((key) => db.set(key, everyByte, "EX", 3600)));
  for (const key of keys) assert.deepEqual(await db.getBuffer(key), everyByte);
  assert.ok((await db.ttl(keys[0])) > 3000);
  assert.equal(await db.get("missing"), null);
  await assert.rejects(db.hget(keys[0], "a"), /WRONGTYPE/);

  const pipeline = db.pipeline().hset("{t}h", { a: 1, b: 2 }).hgetall("{t}h");
  const replies = await pipeline.incrbyfloat("{t}n", 1.5).del("{t}h", "{t}n").exec();
  assert.deepEqual(replies, [[null, 2], [null, { a: "1", b: "2" }], [null, "1.5"], [null, 2]]);

  const scanned = new Set();
  for (const node of db.nodes("master")) {
    assert.match(await node.client("INFO"), new RegExp(`resp=${protocol}`));
    for await (const found of node.scanStream({ count: 7 })) found.forEach((key) => scanned.add(key));
  }
  assert.deepEqual(scanned, new Set(keys));
  await db.quit();
  console.log("passed");
}

main(...process.argv.slice(2));
