import { expect, test, vi } from "vitest";
import { TryAgain } from "./failures.ts";
import { Session } from "./session.ts";

test("time spent in line for a first turn leaves the time for retries whole", async () => {
  let nowMs = 0;
  const after = (ms, wake) => {
    nowMs += ms;
    wake();
    return () => {};
  };
  const session = new Session(
    {
      clock: { now: () => nowMs, after },
      asCaller() {
        return this;
      },
    },
    { caller: { name: "local" }, name: "shop", options: { concurrency: 1, timeoutMs: 1000 } },
  );
  const task = { vertex: { attempts: 1 }, update: () => {} };
  const ref = { apiVersion: "v1", kind: "ConfigMap" };
  const slow = session.attempt(task, ref, () => Promise.resolve().then(() => (nowMs += 5000)));
  const flaky = vi.fn().mockRejectedValueOnce(new TryAgain("not yet")).mockResolvedValue("written");
  expect(await Promise.all([slow, session.attempt(task, ref, flaky)])).toEqual([5000, "written"]);
});
