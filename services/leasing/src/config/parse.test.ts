import { readFileSync } from "node:fs";
import { formatProblem } from "@paddock/documents";
import { savedYaml, sharedFile } from "@paddock/testing";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../domain/limits.ts";
import { parseConfig } from "./index.ts";

function parse(text) {
  const { config, errors, warnings } = parseConfig(Buffer.from(text), "f");
  return { config, errors: errors.map(formatProblem), warnings: warnings.map(formatProblem) };
}

const entries = (...bodies) => `resources:\n${bodies.map((body) => `- {${body}}\n`).join("")}`;

const SAMPLE = entries(
  "type: host, state: dirty, names: [a, b], paddock: {ttl: 5m, labels: {site: a}}",
  "type: cluster, state: dirty, max-count: 3, lifespan: 4h",
);

test.each(savedYaml(SAMPLE))("a file means the same %s", (_, bytes) => {
  expect(parse(bytes)).toEqual({ config: parse(SAMPLE).config, errors: [], warnings: [] });
});

describe("real configs", () => {
  for (const [name, ...counts] of [
    ["kubernetes-test-infra", 9, 311, 0, 0],
    ["openshift-release", 22, 603, 8, 1115],
    ["istio-test-infra", 4, 13, 2, 9],
    ["knative-infra-manifests", 1, 99, 0, 0],
  ]) {
    const path = sharedFile(`leasing/data/${name}.yaml`);
    test.skipIf(!path)(`${name} has its known counts`, () => {
      const { config, errors, warnings } = parse(readFileSync(path));
      expect(errors).toEqual([]);
      expect(warnings.filter((warning) => !warning.includes("take the needs"))).toEqual([]);
      const lifeCycles = config.types.flatMap((type) => type.lifeCycle ?? []);
      expect([
        config.types.length,
        config.types.flatMap((type) => type.resources).length,
        lifeCycles.length,
        lifeCycles.reduce((sum, lifeCycle) => sum + lifeCycle.maxCount, 0),
      ]).toEqual(counts);
    });
  }
});

test("reads every key, in any case, and merges the entries of a type", () => {
  const { config } = parse(`
Resources:
- {TYPE: project, Names: [a, 42], min-count: 0}
- {type: project, state: dirty, names: [b]}
- type: cluster
  names: []
  Min-Count: 1
  max-count: 3
  lifespan: 1h30m
  needs: {project: 1}
  config: {Type: gke, content: "zone: a"}`);
  expect(config).toStrictEqual({
    defaults: {},
    types: [
      {
        name: "project",
        policy: {},
        resources: [
          { name: "a", state: "free", labels: {} },
          { name: "42", state: "free", labels: {} },
          { name: "b", state: "dirty", labels: {} },
        ],
      },
      {
        name: "cluster",
        policy: {},
        resources: [],
        lifeCycle: {
          initialState: "free",
          minCount: 1,
          maxCount: 3,
          lifespanMs: 5_400_000,
          needs: { project: 1 },
          configType: "gke",
          configContent: "zone: a",
          labels: {},
        },
      },
    ],
  });
});

test("a bare lifespan counts nanoseconds", () => {
  const { config } = parse(entries("type: t, max-count: 1, lifespan: 60000000000"));
  expect(config.types[0].lifeCycle.lifespanMs).toBe(60_000);
});

test("two types may need the same third, whatever they are called", () => {
  const { errors } = parse(
    entries(
      "type: a, max-count: 1, needs: {constructor: 1, __proto__: 1}",
      "type: constructor, max-count: 1, needs: {__proto__: 1}",
      "type: __proto__, max-count: 2",
    ),
  );
  expect(errors).toEqual([]);
});

test.each([
  ["", "f:1: is empty"],
  ["resources: []", "f:1: resources: must list at least one entry"],
  ["resource: [{}]", "f:1: resources: must list at least one entry"],
  ["resources: {type: t}", "resources: must be a list, not a map"],
  ["- type: t", "f:1: must be a map, not a list"],
  ["resources: [t]", "resources[0]: must be a map, not text"],
  [entries("names: [a]"), "f:2: resources[0].type: must be set"],
  [entries('type: "a\\tb", names: [a]'), "type: must not hold control characters"],
  [entries('type: t, state: "\\e", names: [a]'), "state: must not hold control characters"],
  [
    entries(`type: ${"t".repeat(513)}, names: [a]`),
    "type: has 513 characters, and the limit is 512",
  ],
  [entries("type: t, names: a"), "names: must be a list, not text"],
  [entries("type: t, names: [a, A_1]"), 'names[1]: "A_1" must hold only lower-case'],
  [entries("type: t, names: [~]"), "names[0]: must be set"],
  [entries("type: t, names: [007]"), "names[0]: YAML reads this as a number: put it in quotes"],
  [entries("type: t, names: [no]"), "names[0]: YAML reads this as a boolean"],
  [entries("type: t, names: [a]", "type: u, names: [a]"), '"a" is already listed on line 2'],
  [entries("type: t, names: [a], max-count: 1"), "max-count: must be unset when names is set"],
  [entries("type: t"), "max-count: must be at least 1"],
  [entries("type: t, min-count: 2, max-count: 1"), "min-count: must be at most max-count"],
  [entries("type: t, min-count: -1, max-count: 1"), "min-count: must not be negative"],
  [entries("type: t, max-count: -1"), "max-count: must not be negative"],
  [entries('type: t, max-count: "3"'), "max-count: must be a number: remove the quotes"],
  [entries("type: t, max-count: 1.5"), "max-count: must be a whole number"],
  [
    entries(`type: t, max-count: ${LIMITS.resources}`, "type: u, names: [a]"),
    "has 200001 resources",
  ],
  [entries("type: t, max-count: 1, lifespan: 1d"), 'lifespan: "1d" is not a duration'],
  [entries("type: t, max-count: 1, lifespan: -1h"), "lifespan: must not be negative"],
  [entries("type: t, max-count: 1", "type: t, max-count: 2"), "f:3: resources[1]: is a second"],
  [entries("type: t, max-count: 1, needs: {u: 1}"), 'needs.u: no entry has the type "u"'],
  [entries("type: t, max-count: 1, needs: {u: 0}"), 'needs.u: no entry has the type "u"'],
  [entries("type: t, max-count: 1, needs: {t: 1}"), "needs.t: a type cannot need itself"],
  [entries("type: t, max-count: 1, needs: {u: -1}"), "needs.u: must not be negative"],
  [
    entries(
      "type: p, names: [a, b]",
      "type: t, max-count: 2, needs: {p: 1}",
      "type: u, max-count: 1, needs: {p: 1}",
    ),
    'needs add up to 3 at max-count, but "p" has only 2',
  ],
  [
    entries("type: t, max-count: 1, needs: {u: 1}", "type: u, max-count: 1, needs: {t: 1}"),
    'f:3: resources[1].needs.t: needs form a cycle: "t" needs "u" needs "t"',
  ],
])("refuses %j", (text, message) => {
  const { config, errors } = parse(text);
  expect(errors).toEqual([expect.stringContaining(message)]);
  expect(config).toBeUndefined();
});

test.each([
  [entries("type: t, max-count: 2, minCount: 1"), 'unknown key: did you mean "min-count"?'],
  [`padock: {}\n${entries("type: t, names: [a]")}`, 'did you mean "paddock"?'],
  [entries("type: t, names: [a], ttl: 1h"), 'ttl: is ignored here: it belongs under "paddock"'],
  [entries("type: t, names: [a], lifespan: 1h"), "lifespan: is ignored"],
  [entries("type: t, names: [a], type: u"), "repeats the key"],
  [entries('type: "t ", names: [a]'), "holds a space"],
  [entries("type: t, state: Dirty, names: [a]"), 'state of its own: did you mean "dirty"?'],
  [entries("type: t, names: [a], paddock: {return-state: drity}"), 'did you mean "dirty"?'],
  [entries("type: t, names: [a], paddock: {clean: {command: [sh clean.sh]}}"), "is one word"],
  [entries("type: t, max-count: 010"), "is read as 8"],
  [entries("type: t, max-count: 1, lifespan: 3600"), "a bare number counts nanoseconds"],
  [entries("type: p, names: [a]", "type: t, max-count: 1, needs: {p: 1}"), "nothing will take"],
])("loads %j with a warning", (text, message) => {
  const { config, warnings } = parse(text);
  expect(warnings).toEqual([expect.stringContaining(message)]);
  expect(config).toBeDefined();
});

test("reports every error at once, at the lines of the manifest", () => {
  const { errors } = parse(`kind: Service
---
kind: ConfigMap
data:
  config: |
    resources:
    - names:
      - a
      - B
    - type: t
      max-count: -1
`);
  expect(errors.map((error) => error.split(": ", 2).join(" "))).toEqual([
    "f:7 resources[0].type",
    "f:9 resources[0].names[1]",
    "f:11 resources[1].max-count",
  ]);
});

test("loads 100,000 names, and a chain of needs too long for the call stack", () => {
  const names = Array.from({ length: 100_000 }, (_, i) => `name-${i}`);
  const chain = Array.from(
    { length: 15_000 },
    (_, i) => `type: t${i}, max-count: 1, needs: {t${i + 1}: 1}`,
  );
  const { config } = parse(entries(...chain, `type: t15000, names: [${names.join()}]`));
  expect(config.types.at(-1).resources).toHaveLength(100_000);
});
