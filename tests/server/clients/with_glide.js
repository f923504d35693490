// Drives Valkey GLIDE's cluster client: node with_glide.js PORT PROTOCOL PASSWORD
const assert = require("node:assert/strict");
const glide = require("@valkey/valkey-glide");

async function main(port, protocol, password) {
  const db = await glide.GlideClusterClient.createClient({
    addresses: [{ host: "127.0.0.1", port: Number(port) }],
    protocol: glide.ProtocolVersion[`RESP${protocol}`],
    credentials: password ? { password } : undefined,
    readFrom: "AZAffinityReplicasAndPrimary",
    clientAz: "az-a",
    requestTimeout: 20000,
    advancedConfiguration: { connectionTimeout: 20000 },
  });
  const keys = Array.from({ length: 100 }, (_, n) => `key:${n}`);

  assert.equal(await db.mset(Object.fromEntries(keys.map((key) => [key, `of ${key}`]))), "OK");
  assert.deepEqual(await db.mget([...keys, "missing"]), [...keys.map((key) => `of ${key}`), null]);
  assert.equal(await db.expire(keys[0], 3600), true);
  assert.ok((await db.ttl(keys[0])) > 3000);
  assert.equal(await db.dbsize(), keys.length);
  await assert.rejects(db.hget(keys[0], "a"), /WRONGTYPE/);

  const batch = new glide.ClusterBatch(false).hset("hash", { a: "1" }).hgetall("hash");
  const replies = await db.exec(batch.incrByFloat("number", 1.5).del(["hash"]).del(["number"]), true);
  assert.deepEqual(replies, [1, [{ key: "a", value: "1" }], 1.5, 1, 1]);

  const scanned = new Set();
  for (let cursor = new glide.ClusterScanCursor(), found; !cursor.isFinished(); ) {
    [cursor, found] = await db.scan(cursor, { count: 7 });
    found.forEach((key) => scanned.add(key));
  }
  assert.deepEqual(scanned, new Set(keys));
  const self = await db.customCommand(["CLIENT", "INFO"], { route: { type: "primarySlotKey", key: "k" } });
  assert.match(self, new RegExp(`resp=${protocol}`));
  db.close();
  console.log("passed");
}

main(...process.argv.slice(2));
