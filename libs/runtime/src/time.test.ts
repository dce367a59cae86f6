import { getEventListeners } from "node:events";
import { setImmediate as turn } from "node:timers/promises";
import { ManualClock } from "@paddock/testing";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { backoffMs, sleep, systemClock, Wakeup } from "./time.ts";

const never = new AbortController().signal;
const settled = (promise) => Promise.race([promise.then(() => true), turn(false)]);

describe("systemClock", () => {
  const longMs = 2 ** 31 + 5000;
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  test.each([100, longMs])("calls back once, after %d ms", (delayMs) => {
    const callback = vi.fn();
    systemClock.after(delayMs, callback);
    vi.advanceTimersByTime(delayMs - 1);
    expect(callback).not.toHaveBeenCalled();
    vi.advanceTimersByTime(1);
    expect(callback).toHaveBeenCalledOnce();
    expect(vi.getTimerCount()).toBe(0);
  });

  test("cancels a long wait part of the way through", () => {
    const cancel = systemClock.after(longMs, () => {});
    vi.advanceTimersByTime(longMs - 1);
    cancel();
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe("sleep", () => {
  test("lasts its delay and leaves no listener", async () => {
    const clock = new ManualClock();
    const sleeping = sleep(clock, 100, never);
    clock.advance(99);
    expect(await settled(sleeping)).toBe(false);
    clock.advance(1);
    expect(await settled(sleeping)).toBe(true);
    expect(getEventListeners(never, "abort")).toEqual([]);
  });

  test("ends on abort, before or during, and leaves no timer", async () => {
    const clock = new ManualClock();
    const controller = new AbortController();
    const sleeping = sleep(clock, 100, controller.signal);
    controller.abort();
    expect(await settled(sleeping)).toBe(true);
    expect(await settled(sleep(clock, 100, controller.signal))).toBe(true);
    expect(clock.pendingTimers).toBe(0);
  });
});

describe("Wakeup", () => {
  test("a ring ends one wait", async () => {
    const wakeup = new Wakeup(new ManualClock());
    const waiting = wakeup.wait(never);
    expect(await settled(waiting)).toBe(false);
    wakeup.ring();
    expect(await settled(waiting)).toBe(true);
    expect(await settled(wakeup.wait(new AbortController().signal))).toBe(false);
  });

  test("rings while nobody waits are kept, as one", async () => {
    const wakeup = new Wakeup(new ManualClock());
    wakeup.ring();
    wakeup.ring();
    expect(await settled(wakeup.wait(never))).toBe(true);
    expect(await settled(wakeup.wait(new AbortController().signal))).toBe(false);
  });
});

test("backoff doubles up to its limit", () => {
  const pauses = [0, 1, 2, 3, 4, 5000].map((failures) => backoffMs(failures, 100, 500));
  expect(pauses).toEqual([100, 100, 200, 400, 500, 500]);
});
