// The real service, in a process of its own, following the replayed cluster.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { connect } from "@paddock/client";
import { connect as connectToCluster } from "@paddock/kube";
import { PADDOCK, type Server, Stage } from "../shared/stage.ts";
import { median, timed } from "../shared/statistics.ts";
import { MARK, nodeName, PODS_PER_NODE } from "./fleet.ts";
import type { Capacity, Question } from "./questions.ts";

const REPLAY = fileURLToPath(new URL("replay.ts", import.meta.url));
const CHANGES_PER_BURST = 20_000;
const ASKS_PER_ROUND = 9;
const POLL_MS = 100;
const LONGEST_BURST_MS = 120_000;

export interface Figures {
  readonly nodes: number;
  readonly listBytes: number;
  readonly listMs: number;
  readonly startMs: number;
  /** The most that was seen, from when the service was ready. */
  readonly residentBytes: number;
  readonly changeMicros: number;
  readonly answers: ReadonlyMap<string, { readonly ms: number; readonly said: string }>;
}

export function measureLive(
  nodes: number,
  rounds: number,
  questions: ReadonlyMap<string, Question>,
): Promise<Figures> {
  return Stage.run(async (stage) => {
    const { replay, kubeconfig } = await startReplay(stage, nodes, nodes * PODS_PER_NODE);
    const folder = await stage.folder();
    const listMs = await medianOf(rounds, () => timeListing(kubeconfig, nodes));

    const flags = ["--kubeconfig", kubeconfig, "--data-dir", folder, "--log-level", "warn"];
    const startedMs = performance.now();
    const server = await stage.server([PADDOCK, "serve", "capacity", ...flags]);
    const startMs = performance.now() - startedMs;
    const paddock = connect({ server: `127.0.0.1:${server.port}` });
    stage.defer(() => paddock.close());
    const { capacity } = paddock;

    let residentBytes = 0;
    const weigh = async (): Promise<void> => {
      residentBytes = Math.max(residentBytes, await server.metric("process_resident_memory_bytes"));
    };
    await weigh();
    const changes = new Changes(replay, capacity);
    await changes.time(CHANGES_PER_BURST, weigh);
    const burstMs = await medianOf(rounds * 3, () => changes.time(CHANGES_PER_BURST, weigh));

    const answers = new Map<string, { ms: number; said: string }>();
    for (const [name, ask] of questions) {
      let said = await ask(capacity);
      const ms = await medianOf(rounds * ASKS_PER_ROUND, async () => {
        // A change comes first, so that nothing is answered from a cache.
        await changes.send(1);
        await weigh();
        return timed(async () => void (said = await ask(capacity)));
      });
      answers.set(name, { ms, said });
    }
    await weigh();
    const listBytes = await replay.metric("list_bytes");
    const changeMicros = (1000 * burstMs) / CHANGES_PER_BURST;
    return { nodes, listBytes, listMs, startMs, residentBytes, changeMicros, answers };
  });
}

export async function startReplay(stage: Stage, nodes: number, pods: number) {
  const replay = await stage.server([
    "--import",
    "tsx",
    REPLAY,
    `--nodes=${nodes}`,
    `--pods=${pods}`,
  ]);
  const kubeconfig = join(await stage.folder(), "kubeconfig");
  await writeFile(kubeconfig, kubeconfigOf(replay));
  return { replay, kubeconfig };
}

class Changes {
  readonly #control: string;
  readonly #capacity: Capacity;
  #bursts = 0;

  constructor(replay: Server, capacity: Capacity) {
    this.#control = `http://127.0.0.1:${replay.port + 2}`;
    this.#capacity = capacity;
  }

  /** Gives the time at which the burst left. */
  async send(count: number): Promise<number> {
    await (await fetch(`${this.#control}/prepare?count=${count}&mark=${++this.#bursts}`)).text();
    const sentMs = performance.now();
    await (await fetch(`${this.#control}/send`)).text();
    return sentMs;
  }

  /** From when a burst leaves until an answer shows its last change. */
  async time(count: number, afterwards: () => Promise<void>): Promise<number> {
    const sentMs = await this.send(count);
    while (performance.now() - sentMs < LONGEST_BURST_MS) {
      await delay(POLL_MS);
      const { node } = await this.#capacity.getNode({ name: nodeName(0) });
      if (node?.requested[MARK] !== String(this.#bursts)) continue;
      const tookMs = performance.now() - sentMs;
      await afterwards();
      return tookMs;
    }
    throw new Error("the service did not apply the changes");
  }
}

/** Reads and parses every page, and keeps nothing. */
async function timeListing(kubeconfig: string, nodes: number): Promise<number> {
  const client = await connectToCluster({ kubeconfig });
  try {
    return await timed(async () => {
      const trim = (): null => null;
      const listed = await Promise.all(
        ["Node", "Pod"].map((kind) => client.list({ apiVersion: "v1", kind }, { trim })),
      );
      const objects = listed.reduce((sum, { items }) => sum + items.length, 0);
      if (objects !== nodes * (1 + PODS_PER_NODE)) throw new Error(`listed ${objects} objects`);
    });
  } finally {
    client.close();
  }
}

async function medianOf(count: number, measure: () => Promise<number>): Promise<number> {
  const values: number[] = [];
  while (values.length < count) values.push(await measure());
  return median(values);
}

function kubeconfigOf({ port }: Server): string {
  return JSON.stringify({
    clusters: [{ name: "replay", cluster: { server: `http://127.0.0.1:${port}` } }],
    users: [{ name: "replay", user: {} }],
    contexts: [{ name: "replay", context: { cluster: "replay", user: "replay" } }],
    "current-context": "replay",
  });
}
