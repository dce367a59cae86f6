import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { sleep, systemClock } from "@paddock/runtime/time";
import { cleanUp } from "@paddock/testing";
import { type Fleet, SERVICE_NAMES } from "../support/fleet/index.ts";
import { injectFaults } from "./faults.ts";
import { type History, startRecorder } from "./history.ts";
import { leftovers } from "./leftovers.ts";
import { LIMITS } from "./limits.ts";
import { observe } from "./observer.ts";
import { startServices, stock } from "./scene.ts";
import { shortfalls, tallyOf } from "./tally.ts";
import type { Stage } from "./workload/actor.ts";
import { runWorkload } from "./workload/index.ts";

/** On a slow machine the faults go on for up to this much longer, until enough is exercised. */
const OVERTIME_MS = 180_000;
/** For the waiters to be served, and again for the fleet to come to rest. */
const PATIENCE_MS = 120_000;
/** The most that a run takes beyond its duration, with room to start and to heal. */
export const SLACK_MS = OVERTIME_MS + 2 * PATIENCE_MS + 300_000;

export interface SoakOptions {
  readonly seed: number;
  readonly durationMs: number;
  /** Gets `history.jsonl`, and each service's log. */
  readonly dir: string;
}

export async function soak(options: SoakOptions): Promise<History> {
  const { dir } = options;
  const fleet = await startServices();
  const { history, record, close } = startRecorder(join(dir, "history.jsonl"));
  const over = new AbortController();
  cleanUp(() => over.abort());
  try {
    await stock(fleet);
    const observer = await observe(fleet.kube, record, over.signal);
    await workThroughFaults({ fleet, observer, record, signal: over.signal }, history, options);
    record({ type: "left", things: await comeToRest(fleet) });
    for (const error of fleet.refusals()) record({ type: "failed", op: "a service's call", error });
    await observer.catchUp();
    return history;
  } finally {
    close();
    for (const name of SERVICE_NAMES)
      writeFileSync(join(dir, `${name}.log`), fleet.service(name).log());
  }
}

async function workThroughFaults(stage: Stage, history: History, options: SoakOptions) {
  const { seed, durationMs } = options;
  const endMs = performance.now() + durationMs;
  function enough(): boolean {
    const lateMs = performance.now() - endMs;
    if (lateMs > OVERTIME_MS || history.some(({ type }) => type === "failed")) return true;
    return lateMs >= 0 && shortfalls(tallyOf(history, LIMITS)).length === 0;
  }

  const calm = new AbortController();
  const served = runWorkload(stage, seed, calm.signal);
  await injectFaults(stage.fleet, stage.record, { seed, enough });
  calm.abort();
  await Promise.race([served, sleep(systemClock, PATIENCE_MS, stage.signal)]);
}

/** Resolves with what is still held when patience runs out. */
async function comeToRest(fleet: Fleet): Promise<string[]> {
  // This throws if one has died by itself.
  await fleet.start(...SERVICE_NAMES);
  const deadlineMs = performance.now() + PATIENCE_MS;
  for (;;) {
    const things = await leftovers(fleet);
    if (things.length === 0 || performance.now() > deadlineMs) return things;
    await delay(250);
  }
}
