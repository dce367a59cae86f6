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

test("a namespace is bound by the limit that the service names, even from above the drawn tree", () => {
  const above = quota("budget", 8, 10, { namespace: "org" });
  const allowances = [{ resource: "pods", quotaNamespace: "org", quotaName: "budget" }];
  const own = quota("budget", 0, 4, { namespace: "team" });
  const team = Namespace.create({ name: "team", parent: "org", quotas: [own], allowances });
  const project = Namespace.create({ name: "project", parent: "team", allowances });
  expect(branchesOf([team, project], [above])).toMatchObject([
    { ancestors: [], own: [{ left: 4000n }], binding: [{ left: 2000n }] },
    { ancestors: ["team"], own: [], binding: [{ left: 2000n }] },
  ]);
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
