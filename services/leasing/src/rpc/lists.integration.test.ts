import { refusal } from "@paddock/testing/services";
import { beforeAll, expect, test } from "vitest";
import { namesOf } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";

const FLEET = `resources:
- {type: board, names: [b1, b2, b3], paddock: {labels: {zone: a}}}
- {type: rack, state: dirty, names: [r1, r2]}
- {type: vm-a, max-count: 1}
- {type: vm-b, max-count: 1}
- {type: vm-c, max-count: 1}`;

let server;
const ids = [];
beforeAll(async () => {
  server = await startLeasing(FLEET);
  for (const [type, owner] of [
    ["board", "ann"],
    ["board", "bob"],
    ["rack", "ann"],
  ]) {
    ids.push((await server.ask(type, { owner }).opened).id);
    await server.advance(1);
  }
});

test.each([
  ["listResources", "resources", 5],
  ["listLeases", "leases", 3],
  ["listTypeStatuses", "statuses", 5],
  ["listDynamicTypes", "dynamicTypes", 3],
])("the pages of %s add up to the whole", async (method, field, count) => {
  const items = [];
  let pageToken = "";
  do {
    const page = await server.rpc[method]({ pageSize: 2, pageToken });
    expect(page[field]).toHaveLength(Math.min(2, count - items.length));
    items.push(...page[field]);
    pageToken = page.nextPageToken;
  } while (pageToken);
  expect(items).toHaveLength(count);
  expect(items).toEqual((await server.rpc[method]({}))[field]);
});

test("a page token belongs to its filter", async () => {
  const { nextPageToken: pageToken } = await server.rpc.listResources({ pageSize: 1 });
  const { message } = await refusal(server.rpc.listResources({ type: "rack", pageToken }));
  expect(message).toContain("belongs to another filter");
});

test("resources are filtered by type, state, owner and selector together", async () => {
  const names = async (filter) => namesOf(await server.rpc.listResources(filter));
  expect(await names({ type: "rack" })).toEqual(["r1", "r2"]);
  expect(await names({ selector: "zone", state: "free" })).toEqual(["b3"]);
  expect(await names({ owner: "bob" })).toEqual(["b2"]);
  expect(await names({ owner: "bob", selector: "!zone" })).toEqual([]);
});

test("leases come oldest first, filtered by type, owner and phase", async () => {
  const found = async (filter) => (await server.rpc.listLeases(filter)).leases.map(({ id }) => id);
  expect(await found({})).toEqual(ids);
  expect(await found({ type: "rack" })).toEqual([ids[2]]);
  expect(await found({ owner: "ann", phases: ["LEASE_PHASE_HELD"] })).toEqual([ids[0]]);
});

test("a type's status counts states, owners and waiters", async () => {
  const { statuses } = await server.rpc.listTypeStatuses({ pageSize: 2 });
  expect(statuses).toMatchObject([
    { type: "board", total: 3, states: { busy: 2, free: 1 }, owners: { ann: 1, bob: 1 } },
    { type: "rack", total: 2, waiting: 1, dynamic: false },
  ]);
});

test("a watch from a list's cursor has exactly what happened since", async () => {
  const own = await startLeasing(FLEET);
  const { cursor } = await own.rpc.listResources({});
  const lease = await own.acquire("vm-a");
  await own.release(lease, "toBeDeleted");
  expect((await own.events(cursor)).events.map(({ kind }) => kind)).toEqual([
    "lease.queued",
    "resource.created",
    "lease.granted",
    "lease.released",
    "resource.deleted",
  ]);
});
