import { refusal } from "@paddock/testing/services";
import { beforeAll, expect, test } from "vitest";
import { collect, seconds } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";

let server;
beforeAll(async () => {
  server = await startLeasing("resources: [{type: board, names: [b1]}]");
});

const clauses = [{ type: "board" }];
const resource = { name: "r", type: "t" };
const vm = { name: "vm", maxCount: 1 };
const huge = { a: "x".repeat(200_000), b: "x".repeat(200_000) };

test.each([
  ["acquireLease", "clauses: needs at least one clause", {}],
  ["acquireLease", "clauses[0]: needs a type, a selector or a name", { clauses: [{ count: 1 }] }],
  ["acquireLease", "clauses[0].count: must be 1 beside", { clauses: [{ name: "b1", count: 2 }] }],
  [
    "acquireLease",
    "clauses[0].count: is -1, and must be from 0",
    { clauses: [{ type: "t", count: -1 }] },
  ],
  ["acquireLease", "clauses[1].selector: ", { clauses: [...clauses, { selector: "a in (" }] }],
  ["acquireLease", "ttl: must be longer than zero", { clauses, ttl: seconds(0) }],
  ["acquireLease", "ttl: has 1000000000000 seconds", { clauses, ttl: { seconds: 1e12 } }],
  ["acquireLease", "wait_timeout: must not be negative", { clauses, waitTimeout: seconds(-1) }],
  ["acquireLease", "priority: is 1000001, and must", { clauses, priority: 1_000_001 }],
  ["acquireLease", "owner: must not hold control", { clauses, owner: "a\u001b[2J" }],
  ["acquireLease", "request_id: has 513 characters", { clauses, requestId: "x".repeat(513) }],
  ["renewLease", "id: is required", {}],
  ["revokeLease", "notice: must not be negative", { id: "x", notice: seconds(-1) }],
  ["listLeases", "phases[0]: must be waiting or held", { phases: ["LEASE_PHASE_ENDED"] }],
  ["listResources", "page_size: must not be negative", { pageSize: -1 }],
  ["listResources", "page_token: is damaged", { pageToken: "nonsense" }],
  ["listHolds", "owner: must not hold control", { owner: "\0" }],
  ["createResource", "resource: is required", {}],
  ["createResource", "resource.name: ", { resource: { ...resource, name: "Not_A_Name" } }],
  [
    "createResource",
    'resource.labels["a b"]: the key',
    { resource: { ...resource, labels: { "a b": "c" } } },
  ],
  [
    "createResource",
    "resource.user_data: has 400002 bytes",
    { resource: { ...resource, userData: huge } },
  ],
  ["updateResource", "resource.state: is required", { resource, updateMask: ["state"] }],
  ["resetResources", "idle_for: is required", { type: "board", state: "busy" }],
  ["createDynamicType", "dynamic_type.max_count: must be at least", { dynamicType: { name: "v" } }],
  [
    "createDynamicType",
    "dynamic_type.initial_state: must be a state that resources can stay in",
    { dynamicType: { ...vm, initialState: "tombstone" } },
  ],
  ["importFleet", "resources: is empty", {}],
  ["importFleet", "resources[1].name: is repeated", { resources: [resource, resource] }],
  [
    "importFleet",
    "resources[0].user_data: has 400002 bytes",
    { resources: [{ ...resource, userData: huge }] },
  ],
  ["watch", "cursor: must come from a list", { cursor: "yesterday" }],
])("%s refuses with `%s`", async (method, start, request) => {
  const call = server.rpc[method](request);
  const { code, message, details } = await refusal("then" in call ? call : collect(call));
  expect({ code, start: message.slice(0, start.length), field: details.field }).toEqual({
    code: "INVALID_ARGUMENT",
    start,
    field: start.split(":")[0],
  });
});
