import { setImmediate as turn } from "node:timers/promises";
import { eventually, ManualClock } from "@paddock/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { inBackground } from "../test/harness.ts";
import { WorkQueue, type WorkQueueOptions } from "./work-queue.ts";

function start(work: WorkQueueOptions<string>["work"], concurrency = 1) {
  const clock = new ManualClock(0);
  const started: string[] = [];
  const failures: number[] = [];
  const queue = new WorkQueue({
    clock,
    concurrency,
    firstPauseMs: 10,
    longestPauseMs: 30,
    work: (key, signal) => {
      started.push(`${key}@${clock.now()}`);
      return work(key, signal);
    },
    onError: (_error, _key, count) => failures.push(count),
  });
  const pass = async (ms: number) => {
    await turn();
    for (let left = ms; left > 0; left--) {
      clock.advance(1);
      await turn();
    }
  };
  return { queue, clock, started, failures, pass, stop: inBackground(queue) };
}

test("works on each waiting key once, oldest first", async () => {
  const { queue, started } = start(() => {});
  for (const key of "abacba") queue.add(key);
  await eventually(() => expect(queue.size).toBe(0));
  expect(started).toEqual(["a@0", "b@0", "c@0"]);
});

test("backs off up to the longest pause, and starts over after a success", async () => {
  const { queue, started, failures, pass } = start(() => {
    if (started.length !== 5) throw new Error("no");
  });
  queue.add("a");
  await pass(100);
  queue.add("a");
  await pass(10);
  expect(started).toEqual(["a@0", "a@10", "a@30", "a@60", "a@90", "a@100", "a@110"]);
  expect(failures).toEqual([1, 2, 3, 4, 1, 2]);
});

test("requeues when asked, and keeps the earliest of several delays", async () => {
  const { queue, started, pass } = start(() =>
    started.length === 1 ? { requeueAfterMs: 7 } : undefined,
  );
  for (const delayMs of [20, 5, 30]) queue.addAfter("a", delayMs);
  await pass(40);
  expect(started).toEqual(["a@5", "a@12"]);
});

test("stopping waits for running work, and drops the rest", async () => {
  let finish = () => {};
  const { queue, clock, started, failures, stop } = start(async (_key, signal) => {
    await new Promise<void>((resolve) => (finish = resolve));
    signal.throwIfAborted();
  });
  queue.add("a");
  queue.add("b");
  queue.addAfter("c", 5);
  await turn();
  const stopped = stop().then(() => "stopped");
  expect(await Promise.race([stopped, turn("running")])).toBe("running");
  finish();
  await stopped;
  queue.add("d");
  expect([started, failures, queue.size, clock.pendingTimers]).toEqual([["a@0"], [], 0, 0]);
});

test("a key that always requeues itself does not starve the process", async () => {
  const { queue, started } = start(() => ({ requeueAfterMs: 0 }));
  queue.add("a");
  await eventually(() => expect(started.length).toBeGreaterThan(10));
});

test("no key runs twice at once, the limit holds, and no add is lost", async () => {
  const steps = fc.array(fc.oneof(fc.constantFrom(..."abcd".split("")), fc.nat(3)), { size: "+1" });
  const property = fc.asyncProperty(steps, fc.integer({ min: 1, max: 3 }), async (plan, limit) => {
    const running = new Map<string, () => void>();
    const owed = new Set<string>();
    const { queue, failures, stop } = start(async (key) => {
      expect([running.has(key), running.size < limit]).toEqual([false, true]);
      owed.delete(key);
      await new Promise<void>((resolve) => running.set(key, resolve));
      running.delete(key);
    }, limit);
    for (const step of plan) {
      if (typeof step === "string") {
        owed.add(step);
        queue.add(step);
      } else {
        [...running.values()][step]?.();
        await turn();
      }
    }
    while (queue.size > 0 && failures.length === 0) {
      for (const finish of running.values()) finish();
      await turn();
    }
    expect([failures, [...owed]]).toEqual([[], []]);
    await stop();
  });
  await fc.assert(property, { seed: 1 });
});
