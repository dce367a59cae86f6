import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, get } from "node:https";
import { testPki } from "@paddock/credentials/testing";
import { cleanUp } from "@paddock/testing";
import { expect, test } from "vitest";
import { callersOf, tokenFile } from "../testing/callers.ts";
import { TestClock } from "../testing/clock.ts";
import { startLeasing } from "../testing/harness.ts";

const CONFIG = `resources:
  - {type: rig, names: [rig-1, rig-2]}
  - {type: used, state: dirty, names: [used-1]}
  - {type: board, names: [board-1], paddock: {namespaces: {"pull-*": vision}}}`;

async function start(given = {}, clock = new TestClock()) {
  const flags = { authTokenFile: tokenFile(), ...given };
  const server = await startLeasing(CONFIG, { flags, clock });
  return { server, ...callersOf(server) };
}

const ownersOf = async (reply) => JSON.parse((await reply).body).owner;

test("a client needs credentials, and a role with the route's permission", async () => {
  const { server, ann, eve } = await start();
  const clients = [server.boskos, server.boskos.withPassword("wrong"), eve.boskos, ann.boskos];
  const replies = await Promise.all(clients.map((client) => client.acquire("rig", "job")));
  expect(replies.map(({ status }) => status)).toEqual([401, 401, 403, 200]);
});

test("Boskos' Go client is not given the 401 that it would poll on for ever", async () => {
  const { server } = await start();
  const headers = { "user-agent": "Go-http-client/1.1" };
  expect((await server.boskos.post("acquire", {}, { headers })).status).toBe(403);
});

test("a client whose certificate has run out is made to connect again", async () => {
  const { caFile, issue } = await testPki();
  const serving = await issue("leasing", { hosts: ["127.0.0.1"] });
  const { certFile, keyFile } = await issue("ann", { lifetimeMs: 3_600_000 });
  const tls = {
    tlsCertFile: serving.certFile,
    tlsKeyFile: serving.keyFile,
    tlsClientCaFile: caFile,
  };
  const { server } = await start(tls, new TestClock(Date.now()));
  const [ca, cert, key] = [caFile, certFile, keyFile].map((path) => readFileSync(path));
  const agent = new Agent({ keepAlive: true, ca, cert, key });
  cleanUp(() => agent.destroy());
  const metric = async () => {
    const url = `${server.boskos.baseUrl.replace("http", "https")}/metric?type=rig`;
    const [response] = await once(get(url, { agent }), "response");
    await once(response.resume(), "end");
    return [response.statusCode, response.headers.connection];
  };

  expect(await metric()).toEqual([200, "keep-alive"]);
  server.clock.advance(3_601_000);
  expect(await metric()).toEqual([503, "close"]);
});

test("another caller cannot act by naming the owner, nor learn who the owner is", async () => {
  const { ann, bob, olga } = await start();
  const name = await ann.boskos.take("rig", "nightly");
  for (const owner of ["nightly", "guess"]) {
    for (const reply of [
      await bob.boskos.update(name, owner),
      await bob.boskos.release(name, owner),
    ]) {
      expect(reply.status).toBe(401);
      expect(reply.body).toMatch(/currently owned by someone else\n$/);
    }
  }
  expect(await ownersOf(bob.boskos.metric("rig"))).toEqual({ "": 1, "someone else": 1 });
  expect(await ownersOf(ann.boskos.metric("rig"))).toEqual({ "": 1, nightly: 1 });
  expect((await ann.boskos.update(name, "nightly")).status).toBe(200);
  expect((await olga.boskos.release(name, "nightly")).status).toBe(200);
});

test("taking what is dirty, and resetting, are for a janitor", async () => {
  const { ann, jan } = await start();
  const dirty = { state: "dirty", dest: "cleaning", owner: "j" };
  const refused = await Promise.all([
    ann.boskos.acquire("used", "j", dirty),
    ann.boskos.post("acquirebystate", { ...dirty, names: "used-1" }),
    ann.boskos.reset("used", "cleaning", "0s"),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403]);
  expect(await jan.boskos.take("used", "j", dirty)).toBe("used-1");
  expect((await jan.boskos.reset("used", "cleaning", "0s")).body).toBe('{"used-1":"j"}');
});

test("an owner that the config gives a namespace needs the permission to charge it", async () => {
  const { ann, bob } = await start();
  const asking = ["board", "pull-1", { request_id: "r" }] as const;
  expect((await bob.boskos.acquire(...asking)).status).toBe(403);
  // It waits in the queue, since no quota service is there to charge.
  expect((await ann.boskos.acquire(...asking)).status).toBe(404);
  expect((await ann.rpc.listLeases({})).leases).toMatchObject([{ namespace: "vision" }]);
});

test("on an insecure port, old clients work as ever but reach no authenticated holder", async () => {
  const { server, ann } = await start({ insecure: "boskos" });
  const { boskos } = server;
  const [{ name: hers }] = (await ann.acquire("rig", { owner: "nightly" })).resources;
  const theirs = await boskos.take("rig", "old");

  expect((await boskos.release(theirs, "other")).body).toContain("currently owned by old");
  for (const reply of [await boskos.update(hers, "nightly"), await boskos.release(hers, "x")]) {
    expect(reply).toMatchObject({ status: 401, body: expect.stringContaining("someone else") });
  }
  expect(await ownersOf(boskos.metric("rig"))).toEqual({ old: 1, "someone else": 1 });
  expect(JSON.parse((await boskos.reset("rig", "busy", "0s")).body)).toEqual({ [theirs]: "old" });
  expect(await boskos.take("used", "janitor", { state: "dirty" })).toBe("used-1");
});

test("a lease from before the port had authentication goes on under its owner's name", async () => {
  const { server, bob } = await start({ insecure: "boskos" });
  const name = await server.boskos.take("rig", "old");
  await server.stop();
  await server.start({ insecure: undefined });
  expect((await server.boskos.update(name, "old")).status).toBe(401);
  expect((await bob.boskos.update(name, "old")).status).toBe(200);
});
