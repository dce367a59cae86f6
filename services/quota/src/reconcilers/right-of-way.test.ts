import { ManualClock } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { RightOfWay } from "./right-of-way.ts";

const { signal } = new AbortController();

function road() {
  const clock = new ManualClock();
  const pass = async (ms: number) => {
    for (let left = ms; left > 0; left -= 50) {
      clock.advance(50);
      await new Promise(setImmediate);
    }
  };
  return { way: new RightOfWay(clock), pass, went: vi.fn() };
}

test("a report waits for an urgent write, even one that fails", async () => {
  const { way, pass, went } = road();
  let fail;
  const urgent = way.take(() => new Promise((_, reject) => (fail = reject)));
  void way.give(signal).then(went);
  await pass(500);
  expect(went).not.toHaveBeenCalled();
  fail(new Error("refused"));
  await expect(urgent).rejects.toThrow("refused");
  await pass(50);
  expect(went).toHaveBeenCalled();
});

test("a report waits a second at most", async () => {
  const { way, pass, went } = road();
  void way.take(() => new Promise(() => {}));
  void way.give(signal).then(went);
  await pass(950);
  expect(went).not.toHaveBeenCalled();
  await pass(50);
  expect(went).toHaveBeenCalled();
});
