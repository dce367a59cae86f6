// What is accepted at a limit can be stored, listed and published, and one more is refused.
import { LeasingServiceDefinition } from "@paddock/api/leasing";
import { pages } from "@paddock/client";
import { LIMITS as LEASING } from "@paddock/leasing/limits";
import { LIMITS as MAINTENANCE } from "@paddock/maintenance/limits";
import * as most from "@paddock/runtime/limits";
import { cleanUp, eventually, testCluster, testNats } from "@paddock/testing";
import { createChannel, createClient } from "nice-grpc";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { allEvents } from "../support/nats.ts";
import { nested, numbered, serveCapped } from "./capped.ts";

let server, nats, cluster, leasing, maintenance, capacity, graph, quota;
/** With gRPC's default limit on replies, as a client in another language has. */
let plain;

beforeAll(async () => {
  [cluster, nats] = await Promise.all([testCluster(), testNats()]);
  const flags = ["--kubeconfig", cluster.kubeconfigPath, "--nats-url", nats.url];
  server = await serveCapped([...flags, "--quota-install-crds", "--quota-register-webhooks"]);
  ({ leasing, maintenance, capacity, graph, quota } = server.paddock);
  const channel = createChannel(server.address);
  cleanUp(() => channel.close());
  plain = createClient(LeasingServiceDefinition, channel);
  await eventually(() => server.answers("/readyz"), { timeoutMs: 90_000 });
});
afterEach(() => server.answers("/readyz"));

/** Three bytes a character, which is the most. */
const longest = (length: number) => "語".repeat(length);
const past = (limit: number) => new RegExp(`${limit + 1} .*, and the limit is ${limit}\\b`);
const FOREVER = { seconds: Math.floor(most.LONGEST_DURATION_MS / 1000) };

async function acquire(request) {
  for await (const { lease } of leasing.acquireLease(request)) {
    if (lease.phase === "LEASE_PHASE_HELD") return lease;
  }
  throw new Error("the stream ended without a grant");
}

describe("leasing", () => {
  test("the largest resources are listed in pages that any client takes, and published", async () => {
    const prefix = numbered(4, () => "p".repeat(61)).join(".");
    const labels = Object.fromEntries(
      numbered(most.MOST_ENTRIES, (at) => [`${prefix}/${`${at}`.padEnd(63, "k")}`, "v".repeat(63)]),
    );
    const type = longest(most.LONGEST_NAME);
    const userData = { k: "x".repeat(LEASING.userDataBytes - 1) };
    const names = numbered(45, (at) => `${at + 10}`.padEnd(253, "r"));
    await Promise.all(
      names.map((name) => leasing.createResource({ resource: { name, type, labels, userData } })),
    );

    const listed = [];
    for await (const page of pages(plain.listResources, { type })) listed.push(page.resources);
    expect(listed.length).toBeGreaterThan(1);
    expect(listed.flat().map(({ name }) => name)).toEqual(names);

    const owner = longest(most.LONGEST_NAME);
    const request = { clauses: [{ type, count: 20 }], owner, requestId: owner, ttl: FOREVER };
    const lease = await acquire(request);
    expect(lease.resources[19]).toMatchObject({ labels, userData });
    await expect(
      leasing.updateLease({
        id: lease.id,
        resource: lease.resources[0].name,
        userData: { l: "x" },
      }),
    ).rejects.toThrow(`has ${LEASING.userDataBytes + 2} bytes in all`);
    await leasing.revokeLease({ id: lease.id, reason: longest(most.LONGEST_NOTE) });

    const events = await allEvents(nats.url, leasing);
    expect(events.find(({ subject }) => subject === names[0])?.body.resource.labels).toEqual(
      labels,
    );
    expect(events.filter(({ subject }) => subject === lease.id).at(-1)?.body).toEqual({
      truncated: true,
    });
  });

  test("a lease of the most clauses is charged to quota", async () => {
    const types = numbered(LEASING.clausesPerLease, (at) => `kind-${at}`);
    await Promise.all(
      types.map((type) => leasing.createResource({ resource: { name: type, type } })),
    );
    const clauses = types.map((type) => ({ type }));
    const lease = await acquire({ clauses, namespace: "default", waitTimeout: { seconds: 60 } });
    const { claims } = await quota.listClaims({ owner: "paddock-leasing" });
    expect(claims.map(({ name, amounts }) => [name, Object.keys(amounts).length])).toEqual([
      [lease.id, types.length],
    ]);
  });

  test("Boskos takes the most names, of the greatest length, in one call", async () => {
    const count = LEASING.resourcesPerLease;
    const dynamicType = { name: "many", initialState: "free", minCount: count, maxCount: count };
    await leasing.createDynamicType({ dynamicType });
    const { resources } = await leasing.listResources({ type: "many", pageSize: count });
    const names = resources.map(({ name }) => name);
    const take = (asked: string[]) =>
      fetch(server.url(1, `/acquirebystate?state=free&dest=busy&owner=o&names=${asked.join()}`), {
        method: "POST",
      });
    expect(await (await take([...names, "one-more"])).text()).toMatch(past(count));
    expect((await take(names.map((name) => name.padEnd(253, "x")))).status).toBe(404);
    expect(await (await take(names)).json()).toHaveLength(count);
  });
});

describe("maintenance", () => {
  test("a request with the longest reason gets its node's lease", async () => {
    const node = { apiVersion: "v1", kind: "Node", metadata: { name: "node-1" } };
    await cluster.kubectl(["create", "-f", "-"], { input: JSON.stringify(node) });
    const reason = longest(most.LONGEST_NOTE);
    const asked = { nodes: ["node-1"], reason, drain: { timeout: FOREVER, revokeAfter: FOREVER } };
    const { request } = await eventually(() => maintenance.requestMaintenance(asked));
    await eventually(async () => {
      const { claims } = await leasing.listClaims({ owner: "paddock-maintenance" });
      expect(claims.map((claim) => claim.reason)).toEqual([reason]);
    });
    await maintenance.cancelRequest({ id: request.id });
  });

  test("it stores the most budgets, and no more", async () => {
    const put = (at) => maintenance.putBudget({ budget: { name: `b${at}`, maxUnavailable: "1" } });
    await Promise.all(numbered(MAINTENANCE.budgets, put));
    await expect(put("x")).rejects.toMatchObject({
      reason: "LIMIT_EXCEEDED",
      message: expect.stringMatching(past(MAINTENANCE.budgets)),
    });
  });
});

describe("manifests", () => {
  const pod = (depth: number) =>
    `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"},"spec":{"containers":[{"name":"c","image":"i"}]},"x":${nested(depth - 1)}}`;
  const takers = {
    capacity: (json) => capacity.fit({ manifestJson: json }),
    quota: (json) => quota.check({ namespace: "default", manifestsJson: [json] }),
    graph: (json) => graph.applySet({ name: "deep", manifests: [{ json }] }),
    maintenance: (json) =>
      maintenance.requestMaintenance({
        nodes: ["node-1"],
        reason: "deep",
        work: { run: [{ json }] },
        validateOnly: true,
      }),
  };

  test.each(Object.entries(takers))("%s takes the deepest, and none deeper", async (_, take) => {
    await expect(take(pod(most.DEEPEST_NESTING))).resolves.toBeDefined();
    await expect(take(pod(most.DEEPEST_NESTING + 1))).rejects.toThrow(past(most.DEEPEST_NESTING));
    await expect(take(pod(1_000_000))).rejects.toThrow("has 1000000 levels of nesting");
  });

  test.each([
    [
      "graph",
      (texts) => graph.applySet({ name: "wide", manifests: texts.map((json) => ({ json })) }),
    ],
    ["quota", (texts) => quota.check({ manifestsJson: texts })],
  ])("%s parses none that together hold too many values", async (_, take) => {
    const texts = numbered(6, () => `[${"{},".repeat(1_000_000)}0]`);
    await expect(take(texts)).rejects.toThrow(`values, and the limit is ${most.MOST_VALUES}`);
  });
});

describe("HTTP", () => {
  const update = "/update?name=none&owner=o&state=busy";
  const rpc = "/api/rpc/leasing.importFleet";
  const post = async (offset: number, path: string, body: string, headers = {}) => {
    const init = {
      method: "POST",
      body,
      headers: { "content-type": "application/json", ...headers },
    };
    const response = await fetch(server.url(offset, path), init);
    return `${response.status} ${await response.text()}`;
  };
  const padded = (bytes: number) => "{}".padEnd(bytes);
  const wide = (count: number) => `{"resources":[${"{},".repeat(count)}{}]}`;

  test.each([
    ["Boskos", 1, update, /^404 /, "413"],
    ["the console", 3, rpc, /^200 .*is empty/, "400"],
  ])("%s reads the largest body, and none larger", async (_, offset, path, accepted, status) => {
    const limit = most.LARGEST_BODY_BYTES;
    expect(await post(offset, path, padded(limit))).toMatch(accepted);
    for (const bytes of [limit + 1, 5 * limit]) {
      expect(await post(offset, path, padded(bytes))).toMatch(
        new RegExp(`^${status} .*has ${bytes} bytes, and the limit is ${limit}`),
      );
    }
    expect(await post(offset, path, wide(2_500_000))).toMatch(
      new RegExp(`^400 .*values, and the limit is ${most.MOST_BODY_VALUES}`),
    );
    expect(await post(offset, path, nested(1_000_000))).toMatch(/^400 .*levels of nesting/);
  });

  test.each([
    ["boskos", 1],
    ["admin", 2],
    ["console", 3],
    ["status", 9],
  ])("the %s listener reads the largest headers, and none larger", async (_, offset) => {
    const withHeader = (bytes) => post(offset, "/none", "", { "x-large": "x".repeat(bytes) });
    expect(await withHeader(most.LARGEST_HEADERS_BYTES - 1024)).not.toMatch(/^431/);
    expect(await withHeader(most.LARGEST_HEADERS_BYTES)).toMatch(/^431/);
  });
});
