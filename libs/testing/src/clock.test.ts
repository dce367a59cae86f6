import { expect, test } from "vitest";
import { eventually, ManualClock } from "./index.ts";

test("timers fire in order, each at its own time, those set on the way too", () => {
  const clock = new ManualClock(0);
  const fired = [];
  const note = () => fired.push(clock.now());
  clock.after(30, note);
  clock.after(31, note);
  clock.after(10, () => clock.after(5, note));
  clock.after(20, note)();
  clock.advance(30);
  expect(fired).toEqual([15, 30]);
  clock.set(0);
  expect([clock.now(), clock.pendingTimers]).toEqual([0, 1]);
});

test("eventually gives the first result, or else the last error", async () => {
  let tries = 0;
  const third = () => (++tries < 3 ? Promise.reject(new Error("not yet")) : tries);
  expect(await eventually(third)).toBe(3);
  const never = () => Promise.reject(new Error("never"));
  await expect(eventually(never, { timeoutMs: 5 })).rejects.toThrow("never");
});
