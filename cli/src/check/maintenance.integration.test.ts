import { runPaddock } from "@paddock/testing";
import { expect, test } from "vitest";

const check = (input, env, ...flags) =>
  runPaddock(["check", "maintenance", "-", ...flags], { input, env });

const CONFIG = `intervals: {requeue: 60}
instances:
  check:
  - {name: wanted, type: hasLabel, config: {key: "\${KEY}", vaule: x}}
  - {name: safe, type: cel, config: {apiVersion: v1, kind: Node, expr: "true"}}
  trigger:
  - {name: drain, type: eviction, config: {action: drain}}
profiles:
- name: reboot
  operational:
    transitions: [{check: wanted && safe, trigger: drain, next: in-maintenance}]
paddock:
  budgets: [{name: zones, groupBy: zone, maxUnavailable: 10%, maxDomains: 1, selector: pool=gpu}]
`;

test("a good config gets a summary, whatever its warnings", async () => {
  const { code, stdout, stderr } = await check(CONFIG, { KEY: "reboot" });
  expect(stderr).toBe(
    'stdin:4: instances.check[0].config.vaule: warning: unknown key, which is ignored: did you mean "value"?\n',
  );
  expect(stdout).toBe(`stdin is valid.
Requeue:          1m
Profiles:         reboot, default
Budget zones:     at most 10% unavailable for each zone, 1 value of zone at a time, among nodes with pool=gpu
Drain in reboot:  pre-flight off; fail after 1h
Way back:         maintenance-controller would refuse safe (cel, line 5)

PROFILE  FROM         TO              CHECK           TRIGGER
reboot   operational  in-maintenance  wanted && safe  drain
`);
  expect(code).toBe(0);
});

test("a bad config exits 2, and its errors can be JSON", async () => {
  const { code, stdout } = await check(CONFIG, { KEY: "" }, "-o", "json");
  expect(JSON.parse(stdout)).toMatchObject({
    valid: false,
    errors: [{ line: 4, message: "the variable KEY is unset or empty" }],
  });
  expect(code).toBe(2);
});
