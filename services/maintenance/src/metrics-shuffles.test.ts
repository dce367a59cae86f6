import { ManualClock } from "@paddock/testing";
import { expect, test } from "vitest";
import { countShuffles, FORGET_EVERY_MS } from "./metrics-shuffles.ts";

test("a workload's count outlasts its pods by an hour or two, and no more", async () => {
  const [web, job] = ["web", "job"].map((name) => ({ namespace: "ci", kind: "Deployment", name }));
  const clock = new ManualClock();
  const fleet = { nodes: () => [{ name: "a", profiles: new Map() }], workloadsOn: () => [web] };
  let collect;
  const meter = {
    createObservableCounter: (name) => name,
    addBatchObservableCallback: (callback) => (collect = callback),
  };
  function owners() {
    const seen = new Set();
    collect({ observe: (_counter, _value, { owner }) => seen.add(owner) });
    return [...seen];
  }

  const shuffled = countShuffles(meter, { fleet, clock, kube: { find: async () => undefined } });
  await shuffled("firmware", [web, job]);
  clock.advance(FORGET_EVERY_MS);
  expect(owners()).toEqual(["deployment_web", "deployment_job"]);
  clock.advance(FORGET_EVERY_MS);
  expect(owners()).toEqual(["deployment_web"]);
});
