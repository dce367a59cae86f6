import { connect as connectTcp, createServer } from "node:net";
import { once } from "node:events";
import { connect } from "nats";
import { Client } from "pg";
import { expect, test } from "vitest";
import { cleanUp, eventually, freePortBase, tcpProxy, testDatabase, testNats } from "./index.ts";

async function streamsOn(url, add) {
  const connection = await connect({ servers: url });
  try {
    const { streams } = await connection.jetstreamManager();
    if (add) await streams.add({ name: add, subjects: [add] });
    return await streams.names().next();
  } finally {
    await connection.close();
  }
}

async function query(url, sql) {
  const client = new Client(url);
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

test("NATS keeps its streams over a restart, and loses them in a wipe", async () => {
  const nats = await testNats();
  await streamsOn(nats.url, "KEPT");
  await nats.stop();
  await expect(streamsOn(nats.url)).rejects.toThrow("CONNECTION_REFUSED");
  await nats.start();
  expect(await streamsOn(nats.url)).toEqual(["KEPT"]);
  await nats.wipe();
  expect(await streamsOn(nats.url)).toEqual([]);
});

test("each database is new, and closed to those without the password", async () => {
  const [first, second] = await Promise.all([testDatabase(), testDatabase()]);
  await query(first, "CREATE TABLE mine (id int)");
  await expect(query(second, "SELECT * FROM mine")).rejects.toThrow("does not exist");
  const wrong = Object.assign(new URL(first), { password: "wrong" });
  await expect(query(wrong.href, "SELECT 1")).rejects.toThrow("authentication failed");
});

test("port blocks never overlap, and stay below the ephemeral range", async () => {
  // Enough that random choice alone would collide.
  const bases = [];
  while (bases.length < 150) bases.push(await freePortBase());
  const ports = bases.flatMap((base) => Array.from({ length: 20 }, (_, at) => base + at));
  expect(new Set(ports).size).toBe(3000);
  expect(Math.max(...ports)).toBeLessThan(32_768);
});

test("a cut proxy breaks old and new connections until it is healed", async () => {
  const port = await freePortBase();
  const greeter = createServer((socket) => socket.on("error", () => {}).write("hello"));
  await once(greeter.listen(port, "127.0.0.1"), "listening");
  cleanUp(() => void greeter.close());
  const proxy = await tcpProxy(port);
  const open = () => connectTcp(proxy.port, "127.0.0.1");

  const old = open();
  expect(String(await once(old, "data"))).toBe("hello");
  proxy.cut();
  await once(old, "close");
  expect(await open().toArray()).toEqual([]);
  proxy.heal();
  expect(String(await once(open(), "data"))).toBe("hello");
});

test("a proxy that holds replies lets requests through, and loses nothing", async () => {
  const port = await freePortBase();
  let heard = "";
  const echo = createServer((socket) => socket.on("data", (text) => (heard += text)).pipe(socket));
  await once(echo.listen(port, "127.0.0.1"), "listening");
  cleanUp(() => void echo.close());
  const proxy = await tcpProxy(port);

  proxy.delay(Infinity, "replies");
  const client = connectTcp(proxy.port, "127.0.0.1");
  client.write("hello");
  await eventually(() => expect(heard).toBe("hello"));
  client.write(" again");
  await eventually(() => expect(heard).toBe("hello again"));
  expect(client.bytesRead).toBe(0);
  proxy.heal();
  await eventually(() => expect(client.bytesRead).toBe(heard.length));
  expect(String(client.read())).toBe("hello again");
});
