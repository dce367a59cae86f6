import { readFileSync } from "node:fs";
import { formatProblem } from "@paddock/documents";
import { formatVector } from "@paddock/resources";
import { savedYaml } from "@paddock/testing";
import { expect, test } from "vitest";
import { parseConfig } from "./parse.ts";

const parse = (text) => parseConfig(Buffer.from(text), "pools.yaml");
const errorsOf = (text) => parse(text).errors.map(formatProblem);
const MANUAL = readFileSync(
  new URL("../../../../docs/capacity-scaling.md", import.meta.url),
  "utf8",
);
const [, EXAMPLE] = /```yaml\n(pools:.*?)```/s.exec(MANUAL);

test.each(savedYaml(EXAMPLE))("a file means the same %s", (_, bytes) => {
  expect(parse(bytes)).toEqual({ config: parse(EXAMPLE).config, errors: [], warnings: [] });
});

test("a quoted count is refused with its cause, and a quoted quantity is the same", () => {
  expect(errorsOf(EXAMPLE.replace("count: 4", 'count: "4"'))).toEqual([
    expect.stringContaining("count: must be a number: remove the quotes"),
  ]);
  const quoted = EXAMPLE.replace(/cpu: (\d+)\b/g, 'cpu: "$1"');
  expect(quoted).not.toBe(EXAMPLE);
  expect(parse(quoted)).toEqual(parse(EXAMPLE));
});

test("the manual's example is read whole", () => {
  const { config, errors, warnings } = parse(EXAMPLE);
  expect([errors, warnings]).toEqual([[], []]);
  expect(config).toMatchObject({
    pools: [
      {
        name: "gpu",
        shape: { taints: [{ key: "nvidia.com/gpu", value: "", effect: "NoSchedule" }] },
        rules: { minSize: 1, maxSize: 20, minIdle: 0, maxIdle: 1, autoScaling: true },
        target: { kind: "MachineDeployment", namespace: "fleet" },
        coolDownMs: 30 * 60_000,
      },
      { name: "ci", machineTypes: ["m6i.4xlarge"], headroom: { percent: 25 } },
    ],
    machineTypes: [{ name: "m6i.4xlarge" }],
    groups: [{ pool: "ci", name: "release", count: 4 }],
  });
  expect(formatVector(config.pools[0].shape.resources)).toMatchObject({ "nvidia.com/gpu": "8" });
});

test("a file may be inside its ConfigMap", () => {
  const text = "kind: ConfigMap\ndata:\n  pools.yaml: |\n    pools:\n    - name: a\n";
  expect(parse(text).config.pools).toMatchObject([{ name: "a" }]);
});

test("a pool's version changes with its meaning, and not with its spelling", () => {
  const versionOf = (cpu) =>
    parse(`pools: [{name: a, shape: {resources: {cpu: ${cpu}}}}]`).config.pools[0].version;
  expect(versionOf("0.5")).toBe(versionOf("500m"));
  expect(versionOf("0.5")).not.toBe(versionOf("1"));
});

test("every error is given at once, with its line and key", () => {
  expect(
    errorsOf(`pools:
- name: a
  selector: "x in ("
  shape:
    resources: {cpu: lots, memory: -1}
    taints:
    - {key: k, effect: Never}
  rules:
    minSize: 3
    maxSize: 2
  cooldwn: 5m
  bootstrapTimeout: 5
- name: a
- {name: b, rules: {minSize: 1}, headroom: {chunk: {cpu: 1}, percent: most}}
- {name: c, target: {apiVersion: ../v1, kind: K}}
machineTypes:
- {name: m, resources: {}}
reservations:
- {pool: a, name: "no spaces", resources: {cpu: 1}}
`).map((line) => line.replace(/^pools.yaml:(\d+: \S+):.*/, "$1")),
  ).toEqual([
    "3: pools[0].selector",
    "5: pools[0].shape.resources.cpu",
    "5: pools[0].shape.resources.memory",
    "7: pools[0].shape.taints[0]",
    "10: pools[0].rules.maxSize",
    "11: pools[0].cooldwn",
    "12: pools[0].bootstrapTimeout",
    "13: pools[1].name",
    "14: pools[2].rules.maxSize",
    "14: pools[2].headroom.percent",
    "15: pools[3].target.apiVersion",
    "15: pools[3].target.name",
    "17: machineTypes[0].resources",
    "19: reservations[0].name",
    "19: reservations[0].count",
  ]);
});

test.each([
  ["", /is empty/],
  ["pools: {a: 1}", /pools: must be a list/],
  ["pools: [7]", /pools\[0\]: must be a map/],
  ["pools: [{name: default, selector: a=b}]", /selector: "default" holds/],
  ["pools: [{name: a, rules: {maxSize: 1, maxIdel: 1}}]", /did you mean "maxIdle"/],
  [
    "pools: [{name: a, target: &t {apiVersion: v1, kind: K, name: x}}, {name: b, target: *t}]",
    /pools\[1\].target: is also the target of pool "a"/,
  ],
])("%j is refused", (text, message) => {
  expect(errorsOf(text)).toEqual([expect.stringMatching(message)]);
  expect(parse(text).config).toBeUndefined();
});
