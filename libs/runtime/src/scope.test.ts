import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { Scope } from "./scope.ts";

test("aborts with the reason of a parent, whenever that aborted", () => {
  const parent = new AbortController();
  const early = new Scope(undefined, parent.signal);
  expect(early.signal.aborted).toBe(false);
  parent.abort("why");
  expect([early.signal.reason, new Scope(parent.signal).signal.reason]).toEqual(["why", "why"]);
});

test("leaves no listener on its parents", () => {
  const { signal } = new AbortController();
  new Scope(signal).detach();
  new Scope(signal).abort();
  new Scope(signal, AbortSignal.abort());
  expect(getEventListeners(signal, "abort")).toEqual([]);
});
