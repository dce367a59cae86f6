import { readSettings } from "@paddock/runtime/settings";
import { expect, test } from "vitest";
import { hierarchySettings } from "./settings.ts";

const excluded = (quotaExcludedNamespaces?: string) =>
  readSettings(hierarchySettings, { quotaExcludedNamespaces }, {}).quotaExcludedNamespaces;

test("no more namespaces are excluded unless some are named", () => {
  expect(excluded()).toEqual([]);
});

test("spaces around an excluded namespace are dropped", () => {
  expect(excluded(" postgres, nats ,logs")).toEqual(["postgres", "nats", "logs"]);
});

test.each(["", "postgres,", "postgres,Nats", "postgres nats"])("%j cannot be excluded", (text) => {
  expect(() => excluded(text)).toThrow(/^--quota-excluded-namespaces: /);
});
