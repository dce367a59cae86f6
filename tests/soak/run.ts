import { setMaxListeners } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { sleep, systemClock } from "@paddock/runtime/time";
import { cleanUp } from "@paddock/testing";
import { type Fleet, SERVICE_NAMES, type ServiceName } from "../support/fleet/index.ts";
import { workMissingFrom } from "./checker/progress.ts";
import { replicaName } from "./faults/fault.ts";
import { bursts, HEARTBEAT, suffer } from "./faults/index.ts";
import { STEPPED_CLOCK } from "./faults/replicas.ts";
import { entriesOf, failureOf, type History, startRecorder } from "./history.ts";
import { leftovers } from "./leftovers.ts";
import { LIMITS } from "./limits.ts";
import { observe } from "./observer.ts";
import { followEvents } from "./readers.ts";
import { startServices, stock } from "./scene.ts";
import { shortfalls, tallyOf } from "./tally.ts";
import type { Stage } from "./workload/actor.ts";
import { runWorkload } from "./workload/index.ts";
import { read } from "./workload/scribes.ts";

/** After the last fault, work goes on for up to this long, until enough has been exercised. */
const OVERTIME_MS = 300_000;
/** For work to go on after a burst, for the waiters to be served, and for the fleet to come to rest. */
const PATIENCE_MS = 120_000;
/** On a busy machine, restarts that wait for one another add up to minutes. */
const LONGEST_OUTAGE_MS = 600_000;

export interface SoakOptions {
  readonly seed: number;
  /** The least that there are to be. */
  readonly faults: number;
  /** Deals only the kinds that match. */
  readonly only?: RegExp;
  /** The one service that is not on PostgreSQL. */
  readonly sqlite: ServiceName;
  /** Gets `history.jsonl`, and each process's log. */
  readonly dir: string;
  /** In place of the run's own build of the command. */
  readonly bundle?: string | undefined;
  /** Asked after each burst. `finish` stops the faults, and `abandon` the run, with no last look. */
  verdict(this: void, history: History, dealt: number): "go on" | "finish" | "abandon";
}

export async function soak(options: SoakOptions): Promise<History> {
  const { dir, sqlite, bundle } = options;
  const fleet = await startServices({
    replicas: { leasing: 3, maintenance: 2, capacity: 2, quota: 2, graph: 2, [sqlite]: undefined },
    env: { PADDOCK_HEARTBEAT: HEARTBEAT, NODE_OPTIONS: `--import=${STEPPED_CLOCK.href}` },
    linked: true,
    longestOutageMs: LONGEST_OUTAGE_MS,
    bundle,
  });
  const { history, record, close } = startRecorder(join(dir, "history.jsonl"));
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  cleanUp(() => over.abort());
  try {
    await stock(fleet);
    const observer = await observe(fleet.kube, record, over.signal);
    const stage = { fleet, observer, record, signal: over.signal };
    const readRemainingEvents = await followEvents(stage);
    if (!(await workThroughFaults(stage, history, options))) return history;
    await fleet.start(...SERVICE_NAMES);
    record({ type: "left", things: await patiently(() => leftovers(fleet)) });
    await readRegisters(stage, history);
    await readRemainingEvents();
    for (const error of fleet.refusals()) record({ type: "failed", op: "a service's call", error });
    await observer.catchUp();
    return history;
  } catch (error) {
    // What has been recorded may well say why.
    failureOf("the run", record)(error);
    return history;
  } finally {
    close();
    over.abort();
    writeLogs(fleet, dir);
  }
}

/** Resolves with false if the run is abandoned. */
async function workThroughFaults(stage: Stage, history: History, options: SoakOptions) {
  const { fleet, record, signal } = stage;
  const stop = new AbortController();
  signal.addEventListener("abort", () => stop.abort());
  const served = runWorkload(stage, options.seed, stop.signal);

  let dealt = 0;
  let verdict: ReturnType<SoakOptions["verdict"]> = "go on";
  for (const burst of bursts(options.seed, options.only)) {
    await suffer(stage, burst, dealt);
    dealt += burst.length;
    const calmFrom = history.length;
    record({ type: "calm" });
    const missing = await patiently(() => workMissingFrom(history.slice(calmFrom)));
    record({ type: "calm over" });
    // This fails if one has died by itself, which a later kill would hide.
    await fleet.start(...SERVICE_NAMES).catch(failureOf("a service", record));
    verdict = options.verdict(history, dealt);
    if (verdict === "go on" && missing.length > 0) verdict = "finish";
    if (verdict !== "go on" || dealt >= options.faults) break;
  }
  if (verdict === "abandon") return false;
  const wanting = () => shortfalls(tallyOf(history, LIMITS));
  if (verdict === "go on") await patiently(wanting, OVERTIME_MS);
  stop.abort();
  await Promise.race([served, sleep(systemClock, PATIENCE_MS, signal)]);
  return true;
}

/** Asks until nothing is lacking, or time is up. Resolves with the last answer. */
async function patiently(lacking: () => string[] | Promise<string[]>, forMs = PATIENCE_MS) {
  const deadlineMs = performance.now() + forMs;
  for (let pauseMs = 50; ; pauseMs = Math.min(1.2 * pauseMs, 1000)) {
    const lines = await lacking();
    if (lines.length === 0 || performance.now() > deadlineMs) return lines;
    await delay(pauseMs);
  }
}

/** So that the last writes are read back too. */
async function readRegisters(stage: Stage, history: History): Promise<void> {
  const acknowledged = new Set(entriesOf(history, "written").map(({ op }) => op));
  const writes = entriesOf(history, "write").filter(({ op }) => acknowledged.has(op));
  for (const service of SERVICE_NAMES) {
    const last = writes.findLast((write) => write.service === service);
    const op = `last look.${service}`;
    stage.record({ type: "began", op, plan: {} });
    await read(service, last?.value ?? "0", op, stage);
    stage.record({ type: "finished", op, outcome: "read" });
  }
}

function writeLogs(fleet: Fleet, dir: string): void {
  writeFileSync(join(dir, "nats.log"), fleet.nats.log());
  for (const service of SERVICE_NAMES) {
    for (const [at, { log }] of fleet.replicas(service).entries()) {
      writeFileSync(join(dir, `${replicaName(service, at)}.log`), log());
    }
  }
}
