import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { MINUTE, namesOf, seconds } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";

const FLEET = "resources: [{type: board, names: [b1, b2]}, {type: vm, min-count: 1, max-count: 1}]";
const MINE = { name: "mine", type: "rig", labels: { zone: "a" }, userData: { key: "value" } };
const reasonOf = async (call) => (await refusal(call)).reason;

test("a created resource can be leased, and deleted once it is given back", async () => {
  const server = await startLeasing(FLEET);
  const { rpc } = server;
  const { resource } = await rpc.createResource({ resource: MINE });
  expect(resource).toMatchObject({ ...MINE, state: "free", origin: "ORIGIN_API" });
  expect(await reasonOf(rpc.createResource({ resource: MINE }))).toBe("ALREADY_EXISTS");
  const lease = await server.acquire({ selector: "zone=a" });
  expect(await reasonOf(rpc.deleteResource({ name: "mine" }))).toBe("RESOURCE_HELD");
  await server.release(lease);
  await rpc.deleteResource({ name: "mine" });
  expect(await reasonOf(server.resource("mine"))).toBe("RESOURCE_NOT_FOUND");
});

test("validate_only checks a change to a resource or a type, and makes none", async () => {
  const { rpc } = await startLeasing(FLEET);
  const dynamicType = { name: "rack", maxCount: 1 };
  await rpc.createResource({ resource: MINE });
  await rpc.createDynamicType({ dynamicType });
  const everything = () => Promise.all([rpc.listResources({}), rpc.listDynamicTypes({})]);
  const before = await everything();
  for (const [method, request] of [
    ["createResource", { resource: { ...MINE, name: "other" } }],
    ["updateResource", { resource: { name: "mine", state: "dirty" } }],
    ["deleteResource", { name: "mine" }],
    ["createDynamicType", { dynamicType: { name: "shelf", minCount: 1, maxCount: 1 } }],
    ["updateDynamicType", { dynamicType: { ...dynamicType, minCount: 1 } }],
    ["deleteDynamicType", { name: "rack" }],
  ] as const) {
    await rpc[method]({ ...request, validateOnly: true });
  }
  expect(await everything()).toEqual(before);
  const twice = rpc.createResource({ resource: MINE, validateOnly: true });
  expect(await reasonOf(twice)).toBe("ALREADY_EXISTS");
});

test("an update changes the fields that are set, or with a mask those that it names", async () => {
  const { rpc } = await startLeasing(FLEET);
  await rpc.createResource({ resource: MINE });
  const update = async (fields, updateMask?) => {
    const resource = { name: "mine", ...fields };
    const { state, labels, userData } = (await rpc.updateResource({ resource, updateMask }))
      .resource;
    return [state, labels, userData];
  };
  expect(await update({ state: "dirty" })).toEqual(["dirty", MINE.labels, MINE.userData]);
  expect(await update({ state: "x" }, ["user_data"])).toEqual(["dirty", MINE.labels, {}]);
  expect(await update({ state: "free" }, ["*"])).toEqual(["free", {}, {}]);
  expect((await refusal(update({}, ["type"]))).details.field).toBe("update_mask");
});

test("a stale etag is refused, even for a write in the same millisecond", async () => {
  const { rpc } = await startLeasing(FLEET);
  const { etag } = (await rpc.createResource({ resource: MINE })).resource;
  const update = () => rpc.updateResource({ resource: { name: "mine", state: "dirty", etag } });
  await update();
  expect(await refusal(update())).toMatchObject({ code: "ABORTED", reason: "ETAG_MISMATCH" });
  expect(await reasonOf(rpc.deleteResource({ name: "mine", etag }))).toBe("ETAG_MISMATCH");
});

test("the API changes neither what the config decides nor the state of a held resource", async () => {
  const server = await startLeasing(FLEET);
  const { rpc } = server;
  for (const call of [
    () => rpc.deleteResource({ name: "b1" }),
    () => rpc.updateResource({ resource: { name: "b1", labels: { zone: "a" } } }),
    () => rpc.updateDynamicType({ dynamicType: { name: "vm", maxCount: 2 } }),
    () => rpc.deleteDynamicType({ name: "vm" }),
  ]) {
    expect(await reasonOf(call())).toBe("MANAGED_BY_CONFIG");
  }
  await server.acquire({ name: "b1" });
  const resource = { name: "b1", state: "free" };
  expect(await reasonOf(rpc.updateResource({ resource }))).toBe("RESOURCE_HELD");
});

test("a deleted dynamic resource is replaced", async () => {
  const server = await startLeasing(FLEET);
  const [{ name }] = await server.resources("vm");
  await server.rpc.deleteResource({ name });
  expect(await server.resources("vm")).toMatchObject([{ name: expect.not.stringContaining(name) }]);
});

test("a dynamic type's resources follow its creation, updates and deletion", async () => {
  const server = await startLeasing(FLEET);
  const { rpc } = server;
  const pod = { name: "pod", minCount: 2, maxCount: 3, lifespan: seconds(60) };
  const { etag } = (await rpc.createDynamicType({ dynamicType: pod })).dynamicType;
  expect(await reasonOf(rpc.createDynamicType({ dynamicType: pod }))).toBe("ALREADY_EXISTS");

  const update = (fields, updateMask?) =>
    rpc.updateDynamicType({ dynamicType: { name: "pod", ...fields }, updateMask });
  await update({ labels: { os: "bsd" }, etag });
  expect(await server.resources("pod")).toMatchObject([{ labels: { os: "bsd" } }, {}]);
  expect(await reasonOf(update({ maxCount: 4, etag }))).toBe("ETAG_MISMATCH");
  expect((await refusal(update({ maxCount: 1 }))).details.field).toBe("dynamic_type.min_count");
  const { dynamicType } = await update({ maxCount: 1 }, ["min_count", "max_count", "lifespan"]);
  expect(dynamicType).toMatchObject({ minCount: 0, lifespan: undefined, labels: { os: "bsd" } });
  expect(await server.states("pod")).toEqual({ free: 1 });

  const lease = await server.acquire("pod");
  await rpc.deleteDynamicType({ name: "pod" });
  expect((await rpc.getDynamicType({ name: "pod" })).dynamicType?.removing).toBe(true);
  await server.release(lease);
  expect(await reasonOf(rpc.getDynamicType({ name: "pod" }))).toBe("TYPE_NOT_FOUND");
});

test("needs must exist, and must not lead back", async () => {
  const { rpc } = await startLeasing(FLEET);
  const type = (name, needs) => ({ dynamicType: { name, maxCount: 1, needs } });
  expect((await refusal(rpc.createDynamicType(type("a", { b: 1 })))).message).toContain(
    'no type "b"',
  );
  await rpc.createDynamicType(type("b", {}));
  await rpc.createDynamicType(type("a", { b: 1 }));
  expect((await refusal(rpc.updateDynamicType(type("b", { a: 1 })))).message).toContain(
    "leads back",
  );
});

test("a holder edits the user data of one of its resources, which renews the lease", async () => {
  const server = await startLeasing(FLEET);
  const { id, expireTime } = await server.acquire({ type: "board", count: 2 });
  const update = (resource, userData) => server.rpc.updateLease({ id, resource, userData });
  expect((await refusal(update("", { a: "1" }))).message).toContain("holds several");
  expect((await refusal(update("b9", { a: "1" }))).message).toContain("does not hold");
  await update("b2", { a: "1", b: "2" });
  await server.advance(MINUTE);
  const { lease } = await update("b2", { a: "" });
  expect(lease.resources.map(({ userData }) => userData)).toEqual([{}, { b: "2" }]);
  expect(lease.expireTime - expireTime).toBe(MINUTE);
});

test("a reset ends a whole lease, and names every former owner", async () => {
  const server = await startLeasing(FLEET);
  const lease = await server.acquire([{ name: "b1" }, { type: "vm" }], { owner: "ann" });
  const stale = { type: "board", state: "busy", idleFor: seconds(0) };
  const { owners } = await server.rpc.resetResources(stale);
  expect(owners).toEqual({ b1: "ann", [namesOf(lease)[1]]: "ann" });
  expect((await server.lease(lease)).endReason).toBe("END_REASON_RESET");
});
