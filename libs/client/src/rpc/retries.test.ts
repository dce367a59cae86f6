import { ManualClock } from "@paddock/testing";
import { expect, test } from "vitest";
import { PaddockError } from "../error.ts";
import { Retries } from "./retries.ts";

const shed = new PaddockError("RESOURCE_EXHAUSTED", "OVERLOADED", "", { retry_after_ms: "700" });
const away = new PaddockError("UNAVAILABLE", "UNREACHABLE", "");

test("a shed call waits as long as the server asks, then ever longer, and gives up in time", () => {
  const clock = new ManualClock();
  const retries = new Retries(clock, 3, 30_000);
  const pausesMs = Array.from({ length: 12 }, () => retries.pauseMsAfter(shed));
  expect(pausesMs[0]).toBeGreaterThan(700);
  expect(pausesMs[0]).toBeLessThanOrEqual(750);
  expect(pausesMs[11]).toBeGreaterThanOrEqual(3200);
  expect(pausesMs[11]).toBeLessThanOrEqual(5700);
  clock.advance(30_000);
  expect(retries.pauseMsAfter(shed)).toBeUndefined();
});

test("a limit that waiting does not lift is not retried", () => {
  const full = new PaddockError("RESOURCE_EXHAUSTED", "QUEUE_FULL", "");
  expect(new Retries(new ManualClock(), 1, 30_000).pauseMsAfter(full)).toBeUndefined();
});

test("every replica gets a turn, and a stream that has answered never gives up", () => {
  const retries = new Retries(new ManualClock(), 2, 0);
  expect([retries.pauseMsAfter(away), retries.pauseMsAfter(away)]).toEqual([0, undefined]);
  retries.noteAnswer();
  expect(retries.pauseMsAfter(shed)).toBeGreaterThan(0);
});
