import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { maintenanceServer, testClient } from "@paddock/client/testing";
import { connect, Informer, refOf } from "@paddock/kube";
import { cleanUp, eventually, tempDir, testCluster, testDatabase } from "@paddock/testing";
import { expect, test } from "vitest";

const NODE = { apiVersion: "v1", kind: "Node" };
const POD = { apiVersion: "v1", kind: "Pod" };
const STATE = "cloud.sap/maintenance-state";
const SEED = Number(process.env.SEED ?? 6);
const PATIENTLY = { timeoutMs: 150_000, intervalMs: 20 };

const LIMITS = { fleet: 10, inAZone: 4, zones: 3, labelled: 8, rollout: 5 };

const CONFIG = `
intervals: { requeue: 1s }
paddock:
  budgets:
    - { name: zones, groupBy: zone, maxUnavailable: ${LIMITS.inAZone}, maxDomains: ${LIMITS.zones} }
instances:
  check:
    - { type: hasLabel, name: outdated, config: { key: firmware, value: old } }
    - { type: maxMaintenance, name: room, config: { max: ${LIMITS.labelled}, profile: firmware } }
  trigger:
    - { type: eviction, name: drain, config: { action: drain } }
    - { type: eviction, name: uncordon, config: { action: uncordon } }
    - { type: alterLabel, name: flash, config: { key: flash, value: now } }
profiles:
  - name: firmware
    operational:
      transitions: [{ check: outdated, next: maintenance-required }]
    maintenance-required:
      transitions: [{ check: room, next: in-maintenance }]
    in-maintenance:
      enter: drain && flash
      transitions: [{ check: "!outdated", trigger: uncordon, next: operational }]
`;

/** Half are rolled by the config's profile and half by a request. Each has a pod to evict. */
async function hundredNodes(kube) {
  const create = (object) => kube.create(refOf(object), object);
  await create({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name: "default", namespace: "default" },
  });
  const add = async (_, at) => {
    const name = `node-${at + 1}`;
    const by = at % 2 ? { by: "request" } : { "cloud.sap/maintenance-profile": "firmware" };
    const labels = { zone: `z${(at >> 1) % 4}`, firmware: "old", ...by };
    await create({ ...NODE, metadata: { name, labels } });
    const spec = { nodeName: name, containers: [{ name: "app", image: "app" }] };
    await create({ ...POD, metadata: { name, namespace: "default" }, spec });
  };
  await Promise.all(Array.from({ length: 100 }, add));
  await eventually(async () => {
    const { items } = await kube.list(POD);
    expect(items.filter(({ status }) => status.phase === "Running")).toHaveLength(100);
  }, PATIENTLY);
}

function tally(nodes) {
  const out = nodes.filter(
    ({ spec, metadata }) => spec.unschedulable || metadata.labels[STATE] === "in-maintenance",
  );
  const labels = out.map(({ metadata }) => metadata.labels);
  const zones = [...new Set(labels.map(({ zone }) => zone))];
  const rollout = labels.filter(({ by }) => by === "request").length;
  return {
    fleet: out.length,
    inAZone: Math.max(0, ...zones.map((one) => labels.filter(({ zone }) => zone === one).length)),
    zones: zones.length,
    labelled: out.length - rollout,
    rollout,
  };
}

test(
  "100 nodes roll within every budget while two replicas are killed at random",
  { timeout: 600_000 },
  async () => {
    const [cluster, databaseUrl] = await Promise.all([
      testCluster({ kubelets: true }),
      testDatabase(),
    ]);
    const kube = await connect({ kubeconfig: cluster.kubeconfigPath });
    cleanUp(() => kube.close());
    await hundredNodes(kube);

    // No more than `allowed` nodes are flashed, so that every kill falls in the middle of the roll.
    let allowed = 0;
    const flashed = new Set<string>();
    const unready = [];
    async function flash(name) {
      await eventually(() => {
        expect(flashed.has(name) || flashed.size < allowed).toBe(true);
        flashed.add(name);
      }, PATIENTLY);
      const node = await kube.get({ ...NODE, name });
      const pod = await kube.find({ ...POD, namespace: "default", name });
      if (pod || !node.spec.unschedulable) unready.push(name);
      await kube.patch({ ...NODE, name }, { metadata: { labels: { firmware: "new" } } });
    }

    const nodes = new Map();
    const most = tally([]);
    const agents = new Map();
    const watcher = new Informer(kube, NODE, {
      onChange({ object }) {
        const { name, labels } = object.metadata;
        nodes.set(name, object);
        for (const [limit, count] of Object.entries(tally([...nodes.values()]))) {
          most[limit] = Math.max(most[limit], count);
        }
        if (labels.flash && !agents.has(name)) agents.set(name, flash(name));
      },
    });
    const watching = new AbortController();
    void watcher.run(watching.signal);
    cleanUp(() => watching.abort());

    // The budget is stored before any profile runs.
    const flags = ["--database-url", databaseUrl, "--heartbeat", "250ms"];
    const bare = await maintenanceServer(cluster, ...flags);
    await bare.maintenance.putBudget({
      budget: { name: "fleet", maxUnavailable: `${LIMITS.fleet}%` },
    });
    await bare.stop("SIGTERM");
    const config = join(tempDir(), "maintenance.yaml");
    writeFileSync(config, CONFIG);
    const replica = () => maintenanceServer(cluster, ...flags, "--maintenance-config", config);
    const replicas = await Promise.all([replica(), replica()]);

    const server = replicas.map(({ address }) => address).join();
    const { maintenance } = testClient(replicas[0].port, { server, retryForMs: Infinity });
    const { request } = await maintenance.requestMaintenance({
      selector: "by=request",
      reason: "firmware",
      rollout: { maxUnavailable: `${LIMITS.rollout}`, canary: 2, soak: { nanos: 1e8 } },
    });
    const rollout = maintenance.workOn(request.id, flash);

    let state = SEED * 7919;
    const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
    async function killAtRandom() {
      // The budgets are used up, and not merely respected.
      await eventually(() => expect(most.fleet).toBeGreaterThanOrEqual(LIMITS.fleet), PATIENTLY);
      // Mostly the one that has lived longer, which leads.
      for (let elder = 0; allowed < 85;) {
        allowed += 8 + below(8);
        const killAt = allowed - below(6);
        await eventually(() => expect(flashed.size).toBeGreaterThanOrEqual(killAt), PATIENTLY);
        const victim = below(4) ? elder : 1 - elder;
        elder = 1 - victim;
        await replicas[victim].stop("SIGKILL");
        await replicas[victim].start();
      }
      allowed = 100;
    }
    const [{ request: ended }] = await Promise.all([rollout, killAtRandom()]);

    await eventually(async () => {
      const all = [...nodes.values()];
      expect(all.filter(({ metadata }) => metadata.labels.firmware === "new")).toHaveLength(100);
      expect(tally(all).fleet).toBe(0);
      expect((await maintenance.listNodes({ omitIdle: true })).nodes).toEqual([]);
    }, PATIENTLY);
    await Promise.all(agents.values());
    expect(ended.progress).toMatchObject({ total: 50, succeeded: 50 });
    expect(unready).toEqual([]);
    const exceeded = Object.keys(LIMITS).filter((limit) => most[limit] > LIMITS[limit]);
    expect(exceeded, `at most ${JSON.stringify(most)}, with SEED=${SEED}`).toEqual([]);
  },
);
