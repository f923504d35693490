// Increments counters in every shard, and fails on an error or on a lost or doubled increment, until
// the key `step` says stop: node counting_client.js ioredis|glide PORT
const assert = require("node:assert/strict");
const { setTimeout: sleep } = require("node:timers/promises");

function connect(library, seed) {
  if (library === "ioredis") return new (require("ioredis").Cluster)([seed]);
  return require("@valkey/valkey-glide").GlideClusterClient.createClient({
    addresses: [seed],
    requestTimeout: 30000,
    advancedConfiguration: { connectionTimeout: 30000 },
  });
}

async function main(library, port) {
  const db = await connect(library, { host: "127.0.0.1", port: Number(port) });
  const keys = Array.from({ length: 40 }, (_, n) => `${library}:${n}`);
  for (let round = 1, step; step !== "stop"; ++round) {
    const next = await db.get("step");
    assert.deepEqual(await Promise.all(keys.map((key) => db.incr(key))), keys.map(() => round));
    if (next !== step) console.log(`counted after ${next}`);
    step = next;
    await sleep(5);
  }
  process.exit(0);
}

main(...process.argv.slice(2));
