import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { MINUTE, namesOf } from "./testing/calls.ts";
import { startLeasing } from "./testing/harness.ts";

const config = (...entries) => `resources: [${entries.map((entry) => `{${entry}}`).join()}]`;
const boards = (names) => config(`type: board, names: [${names}]`);
const listed = async (server) =>
  (await server.resources()).map(({ type, name }) => `${type}/${name}`);

test("new names start in the configured state, and old ones keep state, owner and user data", async () => {
  const server = await startLeasing(boards("b1"));
  await server.boskos.take("board", "ann");
  await server.boskos.update("b1", "ann", { zone: "a" });
  await server.reload(config("type: board, state: dirty, names: [b1, b2]"));
  expect(await server.resource("b1")).toMatchObject({
    state: "busy",
    owner: "ann",
    userData: { zone: "a" },
  });
  expect((await server.resource("b2")).state).toBe("dirty");
});

test("a removed name goes at once if idle, and otherwise on release, to no waiter", async () => {
  const server = await startLeasing(boards("b1, b2, b3"));
  const held = await server.acquire({ name: "b1" });
  await server.acquire({ name: "b3" });
  await server.reload(boards("b3"));
  expect(await listed(server)).toEqual(["board/b1", "board/b3"]);
  expect((await server.resource("b1")).removing).toBe(true);
  const waiter = await server.queue("board");
  await server.release(held);
  expect(await listed(server)).toEqual(["board/b3"]);
  expect((await server.lease(waiter.latest)).phase).toBe("LEASE_PHASE_WAITING");
});

test("a held name that is removed and put back stays", async () => {
  const server = await startLeasing(boards("b1, b2"));
  const held = await server.acquire({ name: "b1" });
  await server.reload(boards("b2"));
  await server.reload(boards("b2, b1"));
  await server.release(held);
  expect(await listed(server)).toEqual(["board/b1", "board/b2"]);
});

test("a name that changes type is made afresh, once nobody holds it", async () => {
  const server = await startLeasing(boards("x1, x2"));
  const held = await server.acquire({ name: "x1" });
  await server.rpc.updateLease({ id: held.id, userData: { old: "data" } });
  await server.reload(config("type: rack, state: dirty, names: [x1, x2]"));
  await server.restart();
  expect(await listed(server)).toEqual(["board/x1", "rack/x2"]);
  await server.release(held);
  const { type, state, userData } = await server.resource("x1");
  expect({ type, state, userData }).toEqual({ type: "rack", state: "dirty", userData: {} });
});

test("a name listed statically is never dynamic, even beside a life cycle of its type", async () => {
  const server = await startLeasing(
    config("type: vm, names: [v1, v2]", "type: vm, max-count: 1, lifespan: 1m"),
  );
  await server.release(await server.acquire({ name: "v1" }));
  await server.release(await server.acquire({ name: "v2" }), "tombstone");
  await server.advance(2 * MINUTE);
  expect(await server.states("vm")).toEqual({ free: 1, tombstone: 1 });
});

test("a static type that turns dynamic keeps its resources", async () => {
  const server = await startLeasing(config("type: vm, names: [v1]"));
  await server.reload(config("type: vm, min-count: 1, max-count: 1"));
  expect(await server.resources()).toMatchObject([{ name: "v1", origin: "ORIGIN_DYNAMIC" }]);
});

test("what the API created is left alone, even where the config takes its name", async () => {
  const server = await startLeasing(boards("b1"));
  await server.rpc.createResource({ resource: { name: "mine", type: "board" } });
  await server.rpc.createDynamicType({ dynamicType: { name: "vm", maxCount: 2 } });
  await server.reload(config("type: rack, names: [mine]", "type: vm, min-count: 1, max-count: 9"));
  expect(server.logs.filter((line) => line.includes("the API has that name"))).toHaveLength(2);
  await server.reload(boards("b2"));
  await server.restart();
  expect(await listed(server)).toEqual(["board/b2", "board/mine"]);
  expect((await server.rpc.getDynamicType({ name: "vm" })).dynamicType?.maxCount).toBe(2);
});

test("a dropped type's settings do not live on in what the API created of that type", async () => {
  const server = await startLeasing(config("type: board, names: [b1], paddock: {ttl: 1m}"));
  await server.rpc.createResource({ resource: { name: "mine", type: "board" } });
  await server.reload(config("type: rack, names: [r1]"));
  await server.boskos.take("board", "ann");
  await server.advance(2 * MINUTE);
  expect(await server.states("board")).toEqual({ busy: 1 });
});

test("a new name or label goes to the request that waits for it", async () => {
  const labelled = (names) => `type: board, names: [${names}], paddock: {labels: {zone: a}}`;
  const server = await startLeasing(config(labelled("b1"), "type: board, names: [b2]"));
  await server.acquire({ name: "b1" });
  const waiter = await server.queue({ selector: "zone=a" });
  await server.reload(config(labelled("b1, b2")));
  expect(namesOf(await waiter.outcome)).toEqual(["b2"]);
});

test("a waiter that the fleet can no longer meet is told so", async () => {
  const server = await startLeasing(boards("b1, b2"));
  await server.acquire({ name: "b1" });
  const waiter = await server.queue({ type: "board", count: 2 });
  await server.reload(boards("b1"));
  expect((await refusal(waiter.outcome)).reason).toBe("UNSATISFIABLE");
});

test("a change made during an outage is applied at start", async () => {
  const server = await startLeasing(boards("b1"));
  await server.stop();
  server.writeConfig(boards("b2"));
  await server.start();
  expect(await listed(server)).toEqual(["board/b2"]);
});

test("a ConfigMap's symlink swap is a change", async () => {
  const mount = tempDir();
  const publish = (version, text) => {
    mkdirSync(join(mount, version));
    writeFileSync(join(mount, version, "config"), text);
    symlinkSync(version, join(mount, "..data_tmp"));
    renameSync(join(mount, "..data_tmp"), join(mount, "..data"));
  };
  publish("..v1", boards("b1"));
  symlinkSync("..data/config", join(mount, "config"));
  const server = await startLeasing(undefined, { flags: { leasingConfig: join(mount, "config") } });
  await server.reload(() => {
    publish("..v2", boards("b2"));
    rmSync(join(mount, "..v1"), { recursive: true });
  });
  expect(await listed(server)).toEqual(["board/b2"]);
});

test.each([
  { kind: "bad", spoil: (file) => writeFileSync(file, boards("b2, Not_A_Name")) },
  { kind: "empty", spoil: (file) => writeFileSync(file, "") },
  { kind: "missing", spoil: (file) => rmSync(file) },
])("a $kind file keeps the last good config and says so, but stops a start", async ({ spoil }) => {
  const server = await startLeasing(boards("b1"));
  const configError = async () => (await server.rpc.getFleet({})).configError;
  const file = join(server.dir, "leasing.yaml");
  await server.reload(() => spoil(file));
  expect(await listed(server)).toEqual(["board/b1"]);
  expect(await configError()).toContain(file);
  await server.reload(boards("b1"));
  expect(await configError()).toBe("");

  await server.stop();
  spoil(file);
  await expect(server.start()).rejects.toThrow(file);
});

test("a start with no config deletes nothing", async () => {
  const server = await startLeasing(boards("b1"));
  await server.stop();
  await server.start({ leasingConfig: undefined });
  expect(await listed(server)).toEqual(["board/b1"]);
});
