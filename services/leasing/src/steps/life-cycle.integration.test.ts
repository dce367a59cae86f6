import { eventually } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { HOUR, namesOf } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";
import { testHook } from "../testing/hook.ts";

const PROJECTS = "{type: project, names: [p1, p2, p3, p4]}";

/** A type of clusters with these steps, all on one hook. */
async function clusters({ keys, steps = ["setup", "teardown"], more = "", parts = PROJECTS }) {
  const hook = await testHook();
  const paddock = steps.map((step) => `${step}: {url: "${hook.url}", attempts: 1}`).join();
  const server = await startLeasing(
    `resources: [${parts}, {type: cluster, ${keys}, paddock: {${paddock}, ${more}}}]`,
  );
  const reaches = (type, states) =>
    eventually(async () => expect(await server.states(type)).toEqual(states));
  const finish = async (step) => {
    const call = await hook.next();
    expect(call.step).toBe(step);
    call.answer();
    return call;
  };
  return { hook, server, reaches, finish };
}

const ONE = "min-count: 1, max-count: 1, needs: {project: 2}";

test("a request is granted once its resource is set up, with the set-up's output", async () => {
  const keys = "max-count: 1, needs: {project: 2}, config: {type: gke, content: big}";
  const { hook, server } = await clusters({ keys });
  const waiter = await server.queue("cluster");
  const call = await hook.next();
  expect(call).toMatchObject({
    step: "setup",
    config: { type: "gke", content: "big" },
    parts: [{ name: "p1" }, { name: "p2" }],
  });
  call.answer(200, { userData: { kubeconfig: "text" } });
  expect((await waiter.outcome).resources[0].userData).toEqual({
    kubeconfig: "text",
    leasedResources: '- "p1"\n- "p2"\n',
  });
});

test("needs are one lease, taken whole ahead of any caller, and held while the resource exists", async () => {
  const { server, reaches, finish } = await clusters({ keys: "max-count: 1, needs: {project: 2}" });
  const held = await server.acquire({ type: "project", count: 3 });
  const rival = await server.queue({ type: "project", count: 3 }, { priority: 1000 });
  await server.queue("cluster");
  await eventually(async () =>
    expect((await server.rpc.listLeases({ owner: "paddock" })).leases).toHaveLength(1),
  );
  expect(await server.states("project")).toEqual({ busy: 3, free: 1 });
  await server.release(held);
  await finish("setup");
  await reaches("cluster", { busy: 1 });
  await server.release(rival.latest);

  await server.restart();
  expect((await server.boskos.reset("project", "leased", "0s")).body).toBe("{}");
  const { leases } = await server.rpc.listLeases({ owner: "paddock" });
  expect(leases).toMatchObject([{ source: "LEASE_SOURCE_NEEDS", ttl: undefined }]);
  expect(namesOf(leases[0])).toHaveLength(2);
  const revoking = server.rpc.revokeLease({ id: leases[0].id });
  expect((await refusal(revoking)).reason).toBe("MANAGED_BY_PADDOCK");
});

test("a used resource with no clean step is torn down, and replaced", async () => {
  const { hook, server, reaches, finish } = await clusters({ keys: ONE });
  const built = await finish("setup");
  await server.release(await server.ask("cluster").outcome);
  const teardown = await hook.next();
  expect(teardown).toMatchObject({ step: "teardown", resource: { name: built.resource.name } });
  expect(teardown.parts).toEqual(built.parts);
  expect(await server.states("project")).toEqual({ leased: 2, free: 2 });
  teardown.answer();
  expect((await finish("setup")).resource.name).not.toBe(built.resource.name);
  await reaches("cluster", { free: 1 });
  expect(await server.states("project")).toEqual({ leased: 2, free: 2 });
});

test("a used resource with a clean step is cleaned, and keeps its parts", async () => {
  const { server, reaches, finish } = await clusters({ keys: ONE, steps: ["setup", "clean"] });
  const built = await finish("setup");
  await server.release(await server.ask("cluster").outcome);
  expect((await finish("clean")).parts).toEqual(built.parts);
  await reaches("cluster", { free: 1 });
});

test("`ready` has the next one set up as soon as one is taken", async () => {
  const { server, reaches, finish } = await clusters({ keys: "max-count: 3", more: "ready: 1" });
  await finish("setup");
  await reaches("cluster", { free: 1 });
  await server.acquire("cluster");
  await finish("setup");
  await reaches("cluster", { free: 1, busy: 1 });
});

test("an expired resource is torn down", async () => {
  const keys = "max-count: 1, lifespan: 1h, needs: {project: 1}";
  const { server, reaches, finish } = await clusters({ keys });
  const waiter = await server.queue("cluster");
  await finish("setup");
  await server.release(await waiter.outcome, "free");
  await server.advance(HOUR);
  await finish("teardown");
  await reaches("cluster", {});
  expect(await server.states("project")).toEqual({ free: 4 });
});

test("a failed tear-down keeps the parts, until it is lifted or the resource is deleted", async () => {
  const { hook, server, reaches, finish } = await clusters({ keys: ONE });
  const { name } = (await finish("setup")).resource;
  await server.release(await server.ask("cluster").outcome);
  for (const remedy of [server.rpc.liftQuarantine, server.rpc.deleteResource]) {
    const call = await hook.next();
    expect(call).toMatchObject({ step: "teardown", parts: [{}, {}] });
    call.answer(500);
    await reaches("cluster", { quarantined: 1 });
    await remedy({ name });
  }
  await finish("setup");
  expect(await server.states("project")).toEqual({ leased: 2, free: 2 });
});

test("a removed type is still torn down by its own step, after a restart too", async () => {
  const { hook, server, reaches, finish } = await clusters({ keys: ONE });
  await finish("setup");
  await reaches("cluster", { free: 1 });
  await server.reload(`resources: [${PROJECTS}]`);
  await hook.next();
  await server.restart();
  await finish("teardown");
  await reaches("project", { free: 4 });
  expect((await server.rpc.listDynamicTypes({})).dynamicTypes).toEqual([]);
});

test("a type and the dynamic type of its parts can be removed together", async () => {
  const parts = "{type: account, max-count: 2}";
  const keys = "min-count: 1, max-count: 1, needs: {account: 2}";
  const { server, reaches, finish } = await clusters({ keys, steps: ["setup"], parts });
  await finish("setup");
  await reaches("cluster", { free: 1 });
  await server.reload("resources: [{type: rack, names: [r1]}]");
  expect((await server.rpc.listTypeStatuses({})).statuses).toMatchObject([{ type: "rack" }]);
});

test("parts come back when the config gives their held parent's name to another type", async () => {
  const { server, finish } = await clusters({ keys: ONE });
  const { name } = (await finish("setup")).resource;
  const lease = await server.ask("cluster").outcome;
  await server.reload(`resources: [${PROJECTS}, {type: rack, names: [${name}]}]`);
  await server.release(lease);
  expect(await server.states("project")).toEqual({ free: 4 });
});

test("a set-up whose needs can no longer be met fails, and says so", async () => {
  const hook = await testHook();
  const server = await startLeasing(
    `paddock: {setup: {url: "${hook.url}"}}\nresources: [{type: rack, names: [r1]}]`,
  );
  await server.rpc.createResource({ resource: { name: "p1", type: "project", state: "dirty" } });
  const dynamicType = { name: "cluster", minCount: 1, maxCount: 1, needs: { project: 1 } };
  await server.rpc.createDynamicType({ dynamicType });
  await eventually(async () => expect((await server.rpc.listLeases({})).leases).toHaveLength(1));
  await server.settled();
  await server.rpc.deleteResource({ name: "p1" });
  await eventually(async () =>
    expect((await server.resources("cluster"))[0].failure?.message).toMatch(/^its needs: /),
  );
});

test("a spare that was set up and never leased has no lifespan running", async () => {
  const { server, reaches, finish } = await clusters({ keys: `${ONE}, lifespan: 1m` });
  await finish("setup");
  await reaches("cluster", { free: 1 });
  await server.advance(HOUR);
  expect(await server.resources("cluster")).toMatchObject([
    { state: "free", expireTime: undefined },
  ]);
});

test("a lifespan shorter than the back-off does not save a resource from quarantine", async () => {
  const hook = await testHook();
  const clean = `clean: {url: "${hook.url}", attempts: 2, backoff: 1h}`;
  const server = await startLeasing(
    `resources: [{type: vm, min-count: 1, max-count: 1, lifespan: 1m, paddock: {${clean}}}]`,
  );
  const lease = await server.acquire("vm");
  const [{ name }] = lease.resources;
  await server.release(lease);
  for (const attempts of [1, 2]) {
    (await hook.next()).answer(500);
    await eventually(async () =>
      expect(await server.resource(name)).toMatchObject({ failure: { attempts } }),
    );
    await server.advance(HOUR);
  }
  expect(await server.states("vm")).toEqual({ quarantined: 1 });
});

test("a request that needs another resource's parts keeps nobody from the rest", async () => {
  const { server, reaches, finish } = await clusters({ keys: ONE });
  await finish("setup");
  await reaches("project", { free: 2, leased: 2 });
  await server.queue({ type: "project", count: 3 });
  expect((await server.acquire({ type: "project", count: 2 })).resources).toHaveLength(2);
});

test("a process with no config file runs none of the steps that its store knows", async () => {
  const { server, hook } = await clusters({ keys: "min-count: 1, max-count: 1" });
  await hook.next();
  await server.stop();
  await server.start({ leasingConfig: undefined });
  await eventually(async () => expect(await server.states("cluster")).toEqual({ dirty: 1 }));
  await server.advance(HOUR);
  expect(await server.states("cluster")).toEqual({ dirty: 1 });
});
