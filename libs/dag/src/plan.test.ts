import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { buildPlan, parallel, PrematureStop, Requeue, sequence } from "./index.ts";
import { configMap } from "./testing.ts";

const adds = (name) => (_, graph) => void graph.create(configMap(name));
const throws = (value) => () => Promise.reject(value);
const namesIn = ({ graph }) => graph.findAll().map(({ metadata }) => metadata.name);
const later = (ms) => new Requeue(ms, "later", { delayed: true });
const now = (ms) => new Requeue(ms, "now");

async function turns(count) {
  for (let turn = 0; turn < count; turn++) await setImmediate();
}

test.each([
  ["a stop ends the chain", [new PrematureStop()], ["a"], undefined],
  ["a requeue ends the chain", [now(5), later(1)], ["a"], 5],
  ["delayed requeues let it go on, and the first counts", [later(5), later(1)], ["a", "z"], 5],
  ["a requeue that ends the chain counts if it is sooner", [later(5), now(1)], ["a"], 1],
  ["upstream fault 7: a stop keeps a delayed requeue", [later(5), new PrematureStop()], ["a"], 5],
])("%s", async (_, signals, names, afterMs) => {
  const plan = await buildPlan({}, [adds("a"), ...signals.map(throws), adds("z")]);
  expect([namesIn(plan), plan.requeue?.afterMs, plan.errors]).toEqual([names, afterMs, []]);
});

test("a requeue says when and why", () => {
  expect(new Requeue(1000, "why").message).toBe("requeue after: 1s as: why");
});

test("a partial plan still executes, and the executor's error comes first", async () => {
  const [failure, refusal] = [new AggregateError([], "transformer"), new Error("executor")];
  const plan = await buildPlan({}, [adds("a"), throws(failure), adds("z")]);
  const executor = vi.fn();
  await expect(plan.execute(executor)).rejects.toBe(failure);
  expect([executor.mock.calls, namesIn(plan)]).toEqual([[[plan.graph]], ["a"]]);
  await expect(plan.execute(throws(refusal))).rejects.toBe(refusal);
});

test("an empty plan is not executed", async () => {
  const executor = vi.fn();
  await (await buildPlan({}, [throws(new PrematureStop())])).execute(executor);
  expect(executor).not.toHaveBeenCalled();
});

test("upstream fault 7: signals keep their meaning inside nested groups", async () => {
  const delayed = sequence(throws(later(7)), adds("a"), throws(later(8)));
  const goesOn = await buildPlan({}, [parallel(delayed, adds("b")), adds("z")]);
  expect([namesIn(goesOn), goesOn.requeue.afterMs]).toEqual([["a", "b", "z"], 7]);
  const stops = await buildPlan({}, [parallel(throws(new PrematureStop()), delayed), adds("z")]);
  expect([namesIn(stops), stops.requeue.afterMs, stops.errors]).toEqual([["a"], 7, []]);
});

const delays = fc.array(fc.nat(4), { minLength: 8, maxLength: 8 });

test("case 1: eight parallel transformers give one plan, and their errors keep their types", async () => {
  const thrown = { 2: new RangeError("two"), 4: now(1000), 6: new TypeError("six") };
  const requests = new Set();
  const holds = async (waits) => {
    const workers = waits.map((wait, worker) => async (_, graph) => {
      for (let at = 0; at < 100; at++) {
        if (at % 25 === 0) await turns(wait);
        graph.create(configMap(`w${worker}-${at}`));
      }
      if (worker > 0) graph.dependOn(configMap(`w${worker}-0`), configMap(`w${worker - 1}-99`));
      if (thrown[worker]) throw thrown[worker];
    });
    const plan = await buildPlan({}, [parallel(...workers)]);
    expect(plan.graph.dag.size).toBe(800);
    expect(plan.requeue).toBe(thrown[4]);
    await expect(plan.execute(() => {})).rejects.toMatchObject({
      errors: [expect.any(RangeError), expect.any(TypeError)],
    });
    requests.add(JSON.stringify(plan.graph.toRequest()));
  };
  await fc.assert(fc.asyncProperty(delays, holds), { seed: 1, numRuns: 10 });
  expect(requests.size).toBe(1);
});

test("upstream fault 7: parallel writes to one object combine as they would in sequence", async () => {
  const live = configMap("shared");
  const holds = async (waits) => {
    const [first, second, ...rest] = waits.map((wait, at) => async (_, graph) => {
      await turns(wait);
      const object = configMap("shared", { last: `${at}`, [`key${at}`]: "set" });
      graph[["update", "patch", "status"][at % 3]](live, object);
    });
    const build = async (group) => {
      const nested = group(first, sequence(group(...rest.slice(0, 3)), second), ...rest.slice(3));
      return (await buildPlan({}, [nested])).graph.toRequest();
    };
    expect(await build(parallel)).toEqual(await build(sequence));
  };
  await fc.assert(fc.asyncProperty(delays, holds), { seed: 2, numRuns: 50 });
});
