// The load of `npm run bench -- endurance`, which judges its samples. `npm test` does not run it.
import { setMaxListeners } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { cleanUp } from "@paddock/testing";
import { expect, test } from "vitest";
import { type RunOptions, type Sample, SAMPLES_FILE } from "../../bench/endurance/samples.ts";
import type { Entry } from "../soak/history.ts";
import { observe } from "../soak/observer.ts";
import { runWorkload } from "../soak/workload/index.ts";
import { consumeEvents } from "./load/followers.ts";
import { actorsFor } from "./load/index.ts";
import { startSampler } from "./sampler.ts";
import { startScene } from "./scene.ts";

const { durationMs, postgres, dir }: RunOptions = JSON.parse(process.env.ENDURANCE!);
const SEED = 1;
const SAMPLES = 60;
const SHORTEST_INTERVAL_MS = 10_000;
/** To start, and for the last operations to end. */
const SLACK_MS = 10 * 60_000;

test("the fleet bears a steady load", { timeout: durationMs + SLACK_MS }, async () => {
  const scene = await startScene({ postgres });
  const { fleet } = scene;
  const [calm, over] = [new AbortController(), new AbortController()];
  setMaxListeners(0, over.signal);
  cleanUp(() => {
    calm.abort();
    over.abort();
    for (const [name, { log }] of scene.processes) writeFileSync(join(dir, `${name}.log`), log());
  });

  const actors = actorsFor(scene);
  const operations = Object.fromEntries(actors.map(({ name }) => [name, 0]));
  const failures: string[] = [];
  function record(entry: Entry): void {
    if (entry.type === "finished") operations[entry.op.split(".")[0]]++;
    if (entry.type !== "failed") return;
    failures.push(`${entry.op}: ${entry.error}`);
    appendFileSync(join(dir, "failures.log"), `${failures.at(-1)}\n`);
  }

  const read = startSampler(scene);
  const consumed = await consumeEvents(scene);
  const observer = await observe(fleet.kube, record, over.signal);
  const stage = { fleet, observer, record, signal: over.signal };
  const working = runWorkload(stage, SEED, calm.signal, actors);

  const startMs = performance.now();
  const intervalMs = Math.max(SHORTEST_INTERVAL_MS, durationMs / SAMPLES);
  for (let dueMs = 0; dueMs <= durationMs; dueMs += intervalMs) {
    await delay(Math.max(0, startMs + dueMs - performance.now()));
    const readings = [...(await read()), ...consumed()];
    const sample: Sample = { atMs: dueMs, readings, operations };
    appendFileSync(join(dir, SAMPLES_FILE), `${JSON.stringify(sample)}\n`);
  }
  calm.abort();
  await working;
  expect(failures).toEqual([]);
});
