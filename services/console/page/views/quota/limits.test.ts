import { Namespace, Quota } from "@paddock/api/quota";
import { expect, test } from "vitest";
import { branchesOf, limitsOf, pressureOn } from "./limits.ts";

const quota = (name, used, hard, more = {}) =>
  Quota.create({
    name,
    hard: { pods: String(hard) },
    used: { pods: String(used) },
    remaining: { pods: String(Math.max(0, hard - used)) },
    ...more,
  });

test.each([
  ["the one with least left binds", quota("own", 0, 4), quota("above", 8, 10), "above"],
  ["however much of it is used", quota("own", 0, 1), quota("above", 8, 10), "own"],
  ["of equals, the higher binds", quota("own", 0, 2), quota("above", 8, 10), "above"],
  ["an audit yields", quota("own", 1, 1, { audit: true }), quota("above", 0, 9), "above"],
  ["from above too", quota("own", 0, 9), quota("above", 1, 1, { audit: true }), "own"],
  [
    "a scope is left out",
    quota("own", 1, 1, { scopes: ["BestEffort"] }),
    quota("above", 0, 9),
    "above",
  ],
])("%s", (_rule, own, above, expected) => {
  const team = Namespace.create({ name: "team", parent: "org", quotas: [own] });
  const project = Namespace.create({ name: "project", parent: "team" });
  const org = Namespace.create({ name: "org", quotas: [above] });
  for (const tree of [branchesOf([org, team, project]), branchesOf([team, project], [above])]) {
    expect(tree.at(-1).binding.get("pods").quota.name).toBe(expected);
  }
});

test("a limit is nearly full from 80%, and full from 100%", () => {
  const at = (used) => pressureOn(limitsOf(quota("any", used, 100))[0]);
  expect([79, 80, 99, 100, 120].map(at)).toEqual([
    undefined,
    "nearly full",
    "nearly full",
    "full",
    "full",
  ]);
});
