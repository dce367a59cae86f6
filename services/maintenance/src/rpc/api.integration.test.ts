import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, refOf } from "@paddock/kube";
import { dumpStore, loadStore } from "@paddock/store";
import { cleanUp, eventually, tempDir, testCluster } from "@paddock/testing";
import { Metadata } from "nice-grpc";
import { beforeAll, describe, expect, test } from "vitest";
import { maintenanceSchemas } from "../store/schema.ts";
import { startMaintenance } from "../testing/harness.ts";

const PATIENTLY = { timeoutMs: 60_000 };
const CONFIG = `
intervals: { requeue: 1m }
dashboard: { labelFilter: [rack] }
paddock: { budgets: [{ name: filed, selector: rack=none, maxUnavailable: 1 }] }
instances:
  check:
    - { type: hasLabel, name: due, config: { key: due } }
    - { type: clusterSemver, name: behind, config: { key: version } }
  trigger: [{ type: eviction, name: drain, config: { action: drain } }]
profiles:
  - name: os
    operational: { transitions: [{ check: due, next: in-maintenance }] }
    in-maintenance: { enter: drain }
  - name: broken
    operational: { transitions: [{ check: behind, next: maintenance-required }] }
`;

let cluster;
let kube;
let service;
let client;

beforeAll(async () => {
  cluster = await testCluster();
  kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  service = await startMaintenance(cluster, { config: CONFIG });
  ({ client } = service);
});

const create = (object) => kube.create(refOf(object), object);

/** Makes `RACK-1` and so on. */
async function rack(name, length, more = {}) {
  const names = Array.from({ length }, (_, at) => `${name}-${at + 1}`);
  const labels = { rack: name, ...more };
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  await Promise.all(
    names.map((node) =>
      create({ apiVersion: "v1", kind: "Node", metadata: { name: node, labels }, status }),
    ),
  );
  await eventually(async () => {
    const { nodes } = await client.listNodes({ selector: `rack=${name}`, pageSize: 1000 });
    expect(nodes).toHaveLength(length);
  }, PATIENTLY);
  return names;
}

const ask = async (nodes, more = {}) =>
  (await client.requestMaintenance({ nodes, reason: "test", ...more })).request;

async function until(id, holds) {
  for await (const { request } of client.watchHolds({ request: id })) {
    if (request && holds(request)) return request;
  }
  throw new Error(`request ${id} ended first`);
}

const refusal = (call) =>
  call.then(
    () => "accepted",
    ({ details, extra }) => `${extra[0].reason} ${details}`,
  );

async function onePerPage(list, request, field) {
  const items = [];
  let pageToken = "";
  do {
    const page = await list({ ...request, pageSize: 1, pageToken });
    items.push(...page[field]);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return items;
}

test("a request's life is on the event stream and in the history, with who and how long", async () => {
  const [node] = await rack("life", 1);
  const { cursor } = await client.listRequests({});
  const { id, drain, rollout } = await ask([node], { needsApproval: true, owner: "ann" });
  expect({ drain, rollout }).toMatchObject({
    drain: { skipPreflight: false, timeout: { seconds: 600 }, onTimeout: "TIMEOUT_ACTION_FAIL" },
    rollout: { maxUnavailable: "1", canary: 0, maxFailures: 1, onFailure: "FAILURE_ACTION_KEEP" },
  });
  await client.approveRequest({ id });
  await until(id, ({ progress }) => progress.drained === 1);
  await client.completeNodes({ nodes: [node], owner: "ann" });
  await until(id, ({ endTime }) => endTime);

  const events = [];
  for await (const { metadata, event } of client.watch({ cursor })) {
    if (event?.request?.id === id) events.push({ ...metadata, event });
    if (metadata?.type.endsWith("request.succeeded")) break;
  }
  expect(events.map(({ type, event }) => `${type} by ${event.caller.name}`)).toEqual(
    [
      "request.created by local",
      "request.approved by local",
      "hold.waiting by paddock",
      "hold.draining by paddock",
      "hold.drained by paddock",
      "hold.returning by local",
      "hold.succeeded by paddock",
      "request.succeeded by paddock",
    ].map((line) => `paddock.maintenance.v1.${line}`),
  );
  expect(new Set(events.map(({ subject }) => subject))).toEqual(new Set([id, node]));
  const history = await onePerPage(client.listHistory, { request: id }, "entries");
  expect(history.map(({ event }) => event).toReversed()).toEqual(events.map(({ event }) => event));
  const { entries } = await client.listHistory({ node });
  expect(entries.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["slot.taken", "drain.started", "drain.finished", "slot.freed"]),
  );
  const [{ phases }] = (await client.listHolds({ request: id })).holds;
  expect(phases.map(({ duration }) => duration !== undefined)).toEqual([
    true,
    true,
    true,
    true,
    true,
    false,
  ]);
});

test("a repeated call changes nothing, even once its request has ended", async () => {
  const nodes = await rack("twice", 1);
  const { id } = await ask(nodes, { requestId: "make" });
  expect((await ask(nodes, { requestId: "make" })).id).toBe(id);
  await until(id, ({ progress }) => progress.drained === 1);
  const report = { requestId: "report", nodes, request: id };
  const first = await client.completeNodes(report);
  await until(id, ({ endTime }) => endTime);
  expect(await client.completeNodes(report)).toEqual(first);
  expect((await client.cancelRequest({ id })).request.state).toBe("REQUEST_STATE_SUCCEEDED");
  expect(await refusal(client.resumeRequest({ id }))).toMatch(/^REQUEST_ENDED .* has succeeded/);
});

test("a request is reused although its selector no longer matches", async () => {
  const [name] = await rack("reuse", 1, { driver: "old" });
  const again = () => ask([], { selector: "driver=old", reuse: true, needsApproval: true });
  const { id } = await again();
  const labels = { driver: "new" };
  await kube.patch({ apiVersion: "v1", kind: "Node", name }, { metadata: { labels } });
  await eventually(async () => {
    expect((await client.listNodes({ selector: "driver=old" })).nodes).toEqual([]);
  }, PATIENTLY);
  expect((await again()).id).toBe(id);
  await client.cancelRequest({ id });
  expect(await refusal(again())).toMatch(/^NO_NODES_SELECTED/);
});

test("lists page through what is live and what has ended alike", async () => {
  const nodes = await rack("paged", 3);
  const ids = [];
  for (const _ of nodes)
    ids.unshift((await ask(nodes, { owner: "pager", needsApproval: true })).id);
  await client.cancelRequest({ id: ids[1] });
  const listed = async (filter) =>
    (await onePerPage(client.listRequests, { owner: "pager", ...filter }, "requests")).map(
      ({ id }) => id,
    );
  expect(await listed({})).toEqual(ids);
  expect(await listed({ unfinished: true })).toEqual([ids[0], ids[2]]);
  for (const request of ids) {
    expect(
      (await onePerPage(client.listHolds, { request }, "holds")).map(({ node }) => node),
    ).toEqual(nodes);
  }
  const queued = { request: ids[1], phases: ["HOLD_PHASE_QUEUED"] };
  expect((await client.listHolds(queued)).holds).toEqual([]);
  const found = await onePerPage(client.listNodes, { selector: "rack=paged" }, "nodes");
  expect(found.map(({ name }) => name)).toEqual(nodes);
});

test("the API keeps budgets beside the config's, and cannot change those", async () => {
  const budget = { name: "racks", selector: "rack=none", groupBy: "rack", maxDomains: 1 };
  await client.putBudget({ budget });
  expect(await onePerPage(client.listBudgets, {}, "budgets")).toMatchObject([
    { name: "filed", maxUnavailable: "1", origin: "ORIGIN_CONFIG" },
    { ...budget, maxUnavailable: "", origin: "ORIGIN_API" },
  ]);
  await client.deleteBudget({ name: "racks" });
  expect(await refusal(client.deleteBudget({ name: "racks" }))).toMatch(/^BUDGET_NOT_FOUND/);
  expect(await refusal(client.deleteBudget({ name: "filed" }))).toMatch(/^MANAGED_BY_CONFIG/);
  const replacing = client.putBudget({ budget: { ...budget, name: "filed" } });
  expect(await refusal(replacing)).toMatch(/^MANAGED_BY_CONFIG/);
});

test("a budget's etag guards its changes, and validate_only makes none", async () => {
  const terms = { name: "guarded", selector: "rack == none", maxUnavailable: "1" };
  const listed = async () =>
    (await client.listBudgets({})).budgets.find(({ name }) => name === terms.name);
  await client.putBudget({ budget: terms, validateOnly: true });
  expect(await listed()).toBeUndefined();
  const { etag } = (await client.putBudget({ budget: terms })).budget;
  await client.deleteBudget({ name: terms.name, etag, validateOnly: true });
  expect(await listed()).toMatchObject({ etag });

  const { budget } = await client.putBudget({ budget: { ...terms, maxUnavailable: "2", etag } });
  expect(await refusal(client.putBudget({ budget: { ...terms, etag } }))).toMatch(/^ETAG_MISMATCH/);
  expect(await refusal(client.deleteBudget({ name: terms.name, etag }))).toMatch(/^ETAG_MISMATCH/);
  await client.deleteBudget({ name: terms.name, etag: budget.etag });
});

describe("bad input is refused by field", () => {
  test.each([
    [{ nodes: [] }, "nodes: name at least one"],
    [{ nodes: ["Node 1"] }, "nodes[0]: "],
    [{ reason: " " }, "reason: is required"],
    [{ reason: "a\u001b[2J" }, "reason: must not hold control characters"],
    [{ selector: " " }, "selector: is blank"],
    [{ drain: { waitForPods: "a b" } }, "drain.wait_for_pods: "],
    [{ drain: { timeout: { seconds: 0 } } }, "drain.timeout: must be longer than zero"],
    [{ rollout: { maxUnavailable: "0%" } }, "rollout.max_unavailable: must be more than zero"],
    [{ rollout: { maxUnavailable: "101%" } }, "rollout.max_unavailable: must be a count"],
    [{ rollout: { growth: 0.5 } }, "rollout.growth: must be at least 1"],
    [{ rollout: { growth: NaN } }, "rollout.growth: must be a finite number"],
    [{ rollout: { soak: { seconds: -1 } } }, "rollout.soak: must not be negative"],
  ])("a request with %j", async (fields, problem) => {
    expect(await refusal(ask(["any"], fields))).toContain(`INVALID_FIELD ${problem}`);
  });

  test.each([
    [undefined, "budget: is required"],
    [{ name: "b" }, "budget: needs max_unavailable, max_domains or both"],
    [{ name: "b", maxDomains: 1 }, "budget.max_domains: needs group_by"],
    [{ name: "b", maxUnavailable: "1", groupBy: "a b" }, "budget.group_by: "],
  ])("a budget of %j", async (budget, problem) => {
    expect(await refusal(client.putBudget({ budget }))).toContain(`INVALID_FIELD ${problem}`);
  });
});

test("an unknown request or node is not found", async () => {
  const request = "none";
  const reasons = await Promise.all(
    [
      client.getRequest({ id: request }),
      client.approveRequest({ id: request }),
      client.cancelRequest({ id: request }),
      client.listHolds({ request }),
      client.assignNodes({ request, nodes: ["a"], worker: "w" }),
      client.completeNodes({ request, nodes: ["a"] }),
      until(request, () => true),
      client.explainNode({ name: "none" }),
    ].map(async (call) => (await refusal(call)).split(" ")[0]),
  );
  expect(reasons).toEqual([
    ...Array.from({ length: 7 }, () => "REQUEST_NOT_FOUND"),
    "NODE_NOT_FOUND",
  ]);
});

test("/api/v1/info, the status page and ExplainNode give a node's checks", async () => {
  const [node] = await rack("info", 1, { "cloud.sap/maintenance-profile": "os", other: "x" });
  await ask([node], { needsApproval: true });
  const info = await (await fetch(`${service.info}/api/v1/info`)).json();
  const chain = {
    passed: false,
    expression: "due",
    info: { due: { id: "hasLabel", passed: false, info: expect.any(Object) } },
  };
  const transitions = [{ passed: false, target: "in-maintenance", error: "", chain }];
  expect(info.find((each) => each.node === node)).toEqual({
    node,
    updated: expect.stringMatching(/^\d{4}-.*Z$/),
    labels: { rack: "info" },
    profiles: [
      {
        name: "os",
        state: "operational",
        applied: { next: "operational", error: "", transitions },
      },
    ],
  });

  const page = await fetch(service.info);
  expect(page.url).toBe(`${service.info}/static`);
  expect(await page.text()).toMatch(/<b>info-1<\/b>.*due \(hasLabel\)<\/td><td>false/);
  expect((await fetch(`${service.info}/api/v1/info`, { method: "POST" })).status).toBe(405);

  const { profiles, blockers } = (await client.explainNode({ name: node })).node;
  expect(profiles[0].transitions).toMatchObject([{ checks: [{ name: "due", passed: false }] }]);
  expect(blockers[0].reason).toBe("APPROVAL");
});

test("the status page shows a user's text as text", async () => {
  await client.freezeFleet({ reason: "<b>hold & see</b>" });
  cleanUp(() => client.resumeFleet({}));
  const { id } = await ask(await rack("markup", 1));
  cleanUp(() => client.cancelRequest({ id }));
  await eventually(async () => {
    expect(await (await fetch(service.info)).text()).toContain("&#60;b&#62;hold &#38; see");
  }, PATIENTLY);
});

test("upstream's counters start at zero, and count the pods that a drain moves", async () => {
  const [name] = await rack("moved", 1, { "cloud.sap/maintenance-profile": "os" });
  await rack("broken", 1, { "cloud.sap/maintenance-profile": "broken" });
  const namespace = "default";
  const labels = { "pod-template-hash": "abc" };
  const spec = {
    nodeName: name,
    terminationGracePeriodSeconds: 0,
    containers: [{ name: "c", image: "c" }],
  };
  await create({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name: "default", namespace },
  });
  await create({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web", namespace },
    spec: {
      replicas: 4,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec },
    },
  });
  const ownerReferences = [
    { apiVersion: "apps/v1", kind: "ReplicaSet", name: "web-abc", uid: "1", controller: true },
  ];
  for (const pod of ["a", "b"]) {
    const metadata = { name: pod, namespace, labels, ownerReferences };
    await create({ apiVersion: "v1", kind: "Pod", metadata, spec });
  }
  const scraped = (...lines) =>
    eventually(async () => {
      const page = await (await fetch(`${service.admin}/metrics`)).text();
      expect(page.split("\n")).toEqual(expect.arrayContaining(lines));
    }, PATIENTLY);
  const series = '{owner="deployment_web",namespace="default",profile="os"}';
  await scraped(`maintenance_controller_pod_shuffle_count${series} 0`);

  await kube.patch(
    { apiVersion: "v1", kind: "Node", name },
    { metadata: { labels: { due: "yes" } } },
  );
  await scraped(
    "# TYPE maintenance_controller_pod_shuffle_count counter",
    `maintenance_controller_pod_shuffle_count${series} 2`,
    `maintenance_controller_pod_shuffles_per_replica${series} 0.5`,
    expect.stringMatching(
      /^maintenance_controller_transition_failure_count\{profile="broken"\} [1-9]/,
    ),
    'paddock_maintenance_nodes{state="in-maintenance"} 1',
    "paddock_maintenance_slots 1",
  );
});

test("a worker whose assignment has lapsed returns no node", async () => {
  const nodes = await rack("lapse", 1);
  const { id } = await ask(nodes);
  await until(id, ({ progress }) => progress.drained === 1);
  const ours = { request: id, nodes, worker: "slow" };
  const holdNow = async () => (await client.listHolds({ request: id })).holds[0];
  await client.assignNodes({ ...ours, ttl: { seconds: 1 } });
  await eventually(async () => expect((await holdNow()).assignment).toBeUndefined(), PATIENTLY);
  expect(await refusal(client.completeNodes(ours))).toMatch(/^ASSIGNMENT_LOST .* has lapsed/);
  expect((await holdNow()).phase).toBe("HOLD_PHASE_DRAINED");
  await client.completeNodes({ ...ours, worker: "" });
});

test("after a restore, the slots are made to match the Nodes before any is admitted", async () => {
  const [returned, later, next] = await rack("restored", 3);
  const first = await startMaintenance(cluster);
  const budget = { name: "one", selector: "rack=restored", maxUnavailable: "1" };
  await first.client.putBudget({ budget });
  const holdOf = async ({ client: own }, request) => (await own.listHolds({ request })).holds[0];
  const askOf = async ({ client: own }, node) =>
    (await own.requestMaintenance({ nodes: [node], reason: "test" })).request.id;
  const reaches = (server, request, hold) =>
    eventually(async () => expect(await holdOf(server, request)).toMatchObject(hold), PATIENTLY);
  const drained = { phase: "HOLD_PHASE_DRAINED" };
  const known = await askOf(first, returned);
  await reaches(first, known, drained);

  const [lines, dataDir] = [[], tempDir()];
  const place = { service: "maintenance", dataDir: first.dataDir };
  await dumpStore(place, maintenanceSchemas, (line) => void lines.push(line));
  await first.client.completeNodes({ request: known, nodes: [returned] });
  const lost = await askOf(first, later);
  await reaches(first, lost, drained);
  await first.stop();

  await loadStore({ ...place, dataDir }, maintenanceSchemas, lines, Date.now());
  const second = await startMaintenance(cluster, { dataDir });
  const failure = { reason: "RESTORED" };
  expect(await holdOf(second, known)).toMatchObject({ failure });
  expect(await holdOf(second, lost)).toMatchObject({ phase: "HOLD_PHASE_QUARANTINED", failure });
  const waiting = await askOf(second, next);
  await reaches(second, waiting, { blocker: { reason: "BUDGET" } });
  const { items } = await kube.list(
    { apiVersion: "v1", kind: "Node" },
    { labelSelector: budget.selector },
  );
  expect(items.filter(({ spec }) => spec.unschedulable)).toMatchObject([
    { metadata: { name: later } },
  ]);

  await second.client.cancelRequest({ id: lost });
  await reaches(second, waiting, drained);
  await second.client.completeNodes({ request: waiting, nodes: [next] });
});

describe("with authentication", () => {
  const bearer = (name) => ({ authorization: `Bearer ${name}-has-this-long-token` });
  const as = (name) => ({ metadata: Metadata(bearer(name)) });
  const authTokenFile = () => {
    const path = join(tempDir(), "tokens.json");
    const users = Object.entries({ ann: "operator", bob: "operator", eve: "metrics-reader" }).map(
      ([name, role]) => ({ name, token: `${name}-has-this-long-token`, roles: [role] }),
    );
    writeFileSync(path, JSON.stringify({ users }));
    return path;
  };

  test("history and events name whoever acted, and the status page needs a role", async () => {
    const nodes = await rack("named", 1);
    const { client: own, info } = await startMaintenance(cluster, {
      flags: { authTokenFile: authTokenFile() },
    });
    const asked = { nodes, reason: "test", owner: "bob", needsApproval: true };
    const { cursor } = await own.listRequests({}, as("ann"));
    const { id } = (await own.requestMaintenance(asked, as("ann"))).request;
    await own.cancelRequest({ id }, as("bob"));
    const { entries } = await own.listHistory({ request: id }, as("ann"));
    const actors = Object.fromEntries(entries.map(({ type, event }) => [type, event.caller.name]));
    expect(actors).toMatchObject({ "request.created": "ann", "request.cancelling": "bob" });
    for await (const { metadata, event } of own.watch({ cursor }, as("ann"))) {
      if (!metadata?.type.includes("request.cancelling")) continue;
      expect(event.caller.name).toBe("bob");
      break;
    }

    for (const path of ["/", "/api/v1/info"]) {
      const statusFor = async (headers) => (await fetch(info + path, { headers })).status;
      const statuses = await Promise.all([{}, bearer("eve"), bearer("ann")].map(statusFor));
      expect(statuses).toEqual([401, 403, 200]);
    }
  });

  test("a request is steered and worked only by its requester, or by a manager", async () => {
    const rbac = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { name: "requester" } };
    const verbs = ["create", "update", "cancel"];
    const rules = [{ apiGroups: ["maintenance.paddock.dev"], resources: ["requests"], verbs }];
    await create({ ...rbac, kind: "ClusterRole", rules });
    await create({
      ...rbac,
      kind: "ClusterRoleBinding",
      roleRef: { kind: "ClusterRole", name: "requester" },
      subjects: [{ kind: "User", name: "eve" }],
    });
    const nodes = await rack("owned", 2);
    const { client: own } = await startMaintenance(cluster, {
      flags: { authTokenFile: authTokenFile(), authKubernetes: "true" },
    });
    const askAs = async (name, node) => {
      const asked = { nodes: [node], reason: "test", owner: "eve", needsApproval: true };
      return (await own.requestMaintenance(asked, as(name))).request.id;
    };
    const [anns, eves] = [
      await askAs("ann", nodes[0]),
      await eventually(() => askAs("eve", nodes[1])),
    ];

    const worked = { request: anns, nodes: [nodes[0]] };
    const attempts = [
      ...["cancel", "pause", "resume"].map((verb) =>
        own[`${verb}Request`]({ id: anns }, as("eve")),
      ),
      own.assignNodes({ ...worked, worker: "w" }, as("eve")),
      own.completeNodes(worked, as("eve")),
      own.completeNodes({ nodes: worked.nodes, owner: "eve" }, as("eve")),
    ];
    expect(await Promise.all(attempts.map(refusal))).toEqual(
      attempts.map(() => expect.stringMatching(/^NOT_OWNER .* was made by ann/)),
    );
    await own.pauseRequest({ id: eves }, as("eve"));
    await own.cancelRequest({ id: eves }, as("ann"));
  });

  test("an anonymous caller reads, and changes nothing", async () => {
    const nodes = await rack("open", 1);
    const { client: own } = await startMaintenance(cluster, {
      flags: { authTokenFile: authTokenFile(), insecure: "grpc" },
    });
    const asked = { nodes, reason: "test" };
    expect(await own.requestMaintenance({ ...asked, validateOnly: true })).toMatchObject({ nodes });
    const [steered, worked] = [{ id: "r" }, { request: "r", nodes, worker: "w" }];
    const changes = [
      own.requestMaintenance(asked),
      ...["approve", "cancel", "pause", "resume"].map((verb) => own[`${verb}Request`](steered)),
      own.assignNodes(worked),
      own.completeNodes(worked),
      own.freezeFleet({}),
      own.resumeFleet({}),
      own.putBudget({ budget: { name: "b", maxUnavailable: "1" } }),
      own.deleteBudget({ name: "b" }),
    ];
    expect(await Promise.all(changes.map(refusal))).toEqual(
      changes.map(() => expect.stringMatching(/^ANONYMOUS_CALLER/)),
    );
  });
});
