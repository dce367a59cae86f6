// The two fleets that the console is shown, each under `paddock dev` and the same flow of events.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { connect, type Paddock } from "@paddock/client";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import { nodeAt } from "../capacity/fleet.ts";
import { startReplay } from "../capacity/live.ts";
import { ApiClient, inParallel } from "../shared/api-client.ts";
import { PADDOCK, type Stage, until } from "../shared/stage.ts";

const POOLS = 10;
const TTL_MS = 3_600_000;
/** Each is a grant and a release. */
const CYCLES_PER_SECOND = 25;

export interface Fleet {
  readonly url: string;
  readonly paddock: Paddock;
  /** The types that are leased and released all the time. */
  readonly busyTypes: readonly string[];
  /** A type of nodes, of which one is free. */
  readonly nodeType: string;
}

const upTo = (length: number): number[] => Array.from({ length }, (_, at) => at);

export async function sampleFleet(stage: Stage): Promise<Fleet> {
  const sandbox = await start(stage, ["dev"]);
  await untilLeasable(sandbox.paddock, 3);
  await sandbox.paddock.leasing.acquire({ type: "test-rig", owner: "team-0", ttlMs: TTL_MS });
  return { ...sandbox, busyTypes: ["cloud-project"], nodeType: "gpu-node" };
}

/** Every node is leasable, beside as many plain resources. A fifth of each kind is held. */
export async function largeFleet(stage: Stage, nodes: number): Promise<Fleet> {
  const cluster = await stage.cluster();
  const api = new ApiClient(cluster);
  stage.defer(() => api.close());
  await inParallel(upTo(nodes), async (at) => {
    const { metadata, ...rest } = nodeAt(at) as { metadata: { name: string; labels: object } };
    const { name, labels } = metadata;
    await api.create("/api/v1/nodes", { ...rest, metadata: { name, labels } });
    // The API server taints a new node as not ready, and no controller here would undo that.
    await api.merge(`/api/v1/nodes/${name}`, { spec: { taints: null } });
  });

  const nodeTypes = upTo(POOLS).map((at) => ({
    type: `node-${at}`,
    paddock: { pool: `pool-${at}` },
  }));
  const projects = {
    type: "project",
    state: "free",
    names: upTo(nodes).map((at) => `project-${at}`),
  };
  const config = join(await stage.folder(), "leasing.json");
  await writeFile(config, JSON.stringify({ resources: [...nodeTypes, projects] }));
  const sandbox = await start(stage, [
    "dev",
    "--empty",
    `--kubeconfig=${cluster.kubeconfigPath}`,
    `--leasing-config=${config}`,
    "--quota-install-crds",
    "--quota-register-webhooks",
  ]);
  await untilLeasable(sandbox.paddock, nodes);

  const { leasing } = sandbox.paddock;
  await inParallel(upTo(nodes / 5), async (at) => {
    const request = { owner: `team-${at % 50}`, ttlMs: TTL_MS };
    await leasing.acquire({ ...request, type: "project" });
    await leasing.acquire({ ...request, type: `node-${at % POOLS}` });
  });
  return { ...sandbox, busyTypes: ["project", "node-1", "project", "node-2"], nodeType: "node-0" };
}

/** For more nodes than an API server here can hold. A replay takes no taint, so none is leased. */
export async function replayedFleet(stage: Stage, nodes: number): Promise<Fleet> {
  const { kubeconfig } = await startReplay(stage, nodes, 0);
  const names = upTo(2 * nodes).map((at) => `project-${at}`);
  const config = join(await stage.folder(), "leasing.json");
  await writeFile(
    config,
    JSON.stringify({ resources: [{ type: "project", state: "free", names }] }),
  );
  const sandbox = await start(stage, [
    "serve",
    "leasing",
    "capacity",
    "console",
    `--kubeconfig=${kubeconfig}`,
    `--leasing-config=${config}`,
  ]);
  await untilRecorded(sandbox.paddock, nodes);
  return { ...sandbox, busyTypes: ["project", "project"], nodeType: "project" };
}

async function start(stage: Stage, command: string[]) {
  const common = [`--data-dir=${await stage.folder()}`, "--log-level=error"];
  const server = await stage.server([PADDOCK, ...command, ...common], { quiet: true });
  const { port } = server;
  const paddock = connect({ server: `127.0.0.1:${port}`, env: {} });
  stage.defer(() => paddock.close());
  return { server, paddock, url: `http://127.0.0.1:${port + PORT_OFFSETS.console}` };
}

function untilLeasable({ leasing }: Paddock, nodes: number): Promise<void> {
  return until("the nodes to be leasable", async () => {
    const { statuses } = await leasing.listTypeStatuses({});
    return (
      statuses.reduce((sum, { pool, states }) => sum + (pool ? (states.free ?? 0) : 0), 0) >= nodes
    );
  });
}

/** Not `untilQuiet`: at this size its own scrapes, which size every pool, keep the server busy. */
async function untilRecorded({ capacity }: Paddock, nodes: number): Promise<void> {
  let joined = 0;
  for await (const { metadata } of capacity.watch({ cursor: "earliest" })) {
    if (metadata?.type.endsWith(".node.joined") && ++joined === nodes) return;
  }
}

/** Leases and releases at a steady rate until the stage is cleared. Gives the events a second so far. */
export function churn(stage: Stage, { paddock, busyTypes }: Fleet): () => number {
  const startMs = performance.now();
  let [running, cycles] = [true, 0];
  const worker = async (type: string, at: number): Promise<void> => {
    const periodMs = (1000 * busyTypes.length) / CYCLES_PER_SECOND;
    for (let turn = 1; running; turn++) {
      const lease = await paddock.leasing.acquire({ type, owner: `job-${at}-${turn}` });
      await delay(Math.max(0, startMs + turn * periodMs - performance.now()));
      await lease.release("free");
      cycles++;
    }
  };
  const workers = Promise.all(busyTypes.map(worker));
  stage.defer(() => {
    running = false;
    return workers;
  });
  return () => (2000 * cycles) / (performance.now() - startMs);
}
