import { DynamicType, Resource } from "@paddock/api/leasing";
import { formatProblem, toYaml } from "@paddock/documents";
import { savedYaml } from "@paddock/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fromBoskos } from "./from-boskos.ts";
import { toBoskos } from "./to-boskos.ts";

function read(text) {
  const { fleet, errors } = fromBoskos(Buffer.from(text), "f");
  return { fleet, errors: errors.map(formatProblem) };
}

const KUBECTL_OUTPUT = `apiVersion: v1
items:
- apiVersion: boskos.k8s.io/v1
  kind: ResourceObject
  metadata:
    creationTimestamp: "2030-01-01T00:00:00Z"
    managedFields:
    - fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:type: {}
      manager: boskos
    name: held
    namespace: ci
  spec:
    type: cluster
  status:
    expirationDate: "2030-01-02T00:00:00Z"
    lastUpdate: "2030-01-01T10:00:00+01:00"
    owner: job-1
    state: busy
    userData:
      leasedResources: |
        - part
      password: hunter2
- apiVersion: boskos.k8s.io/v1
  kind: ResourceObject
  metadata: {name: new, namespace: ci}
  spec: {type: project}
  status: {lastUpdate: null, owner: "", state: dirty}
- apiVersion: boskos.k8s.io/v1
  kind: ResourceObject
  metadata: {name: bare, namespace: ci}
  spec: {type: project}
- apiVersion: boskos.k8s.io/v1
  kind: DRLCObject
  metadata: {name: cluster, namespace: ci}
  spec:
    config: {}
    lifespan: 5400000000000
    max-count: 2
    min-count: 0
    needs: null
    state: ""
kind: List
metadata:
  resourceVersion: ""
`;

test("reads what kubectl prints", () => {
  expect(read(KUBECTL_OUTPUT).fleet).toEqual({
    resources: [
      Resource.create({
        name: "held",
        type: "cluster",
        state: "busy",
        owner: "job-1",
        updateTime: new Date("2030-01-01T09:00:00Z"),
        expireTime: new Date("2030-01-02T00:00:00Z"),
        userData: { leasedResources: "- part\n", password: "hunter2" },
      }),
      Resource.create({ name: "new", type: "project", state: "dirty" }),
      Resource.create({ name: "bare", type: "project", state: "free" }),
    ],
    dynamicTypes: [
      DynamicType.create({
        name: "cluster",
        initialState: "free",
        maxCount: 2,
        lifespan: { seconds: 5400 },
      }),
    ],
  });
});

const edited = (from, to) => KUBECTL_OUTPUT.replace(from, to);

test.each([
  ["nothing", "", "f:1: holds no objects"],
  ["an empty list", "items: []\nkind: List", "holds no objects"],
  ["kubectl's error", "error: You must be logged in", "has no kind"],
  ["a list cut short", KUBECTL_OUTPUT.split("kind: List")[0], "has no kind"],
  ["two lists run together", edited("kind: List", "items: []\nkind: List"), "repeats the key"],
  ["another kind", edited("DRLCObject", "Secret"), "f:37: items[3].kind: must be ResourceObject"],
  ["another group", edited("boskos.k8s.io", "example.com"), "apiVersion: must be boskos.k8s.io/v1"],
  ["two namespaces", edited("new, namespace: ci", "new, namespace: b"), 'is "b" after "ci"'],
  ["a repeated name", edited("name: bare", "name: held"), "already listed on line 14"],
  ["no type", edited("type: cluster", "type:"), "f:17: items[0].spec.type: must be set"],
  ["a day that never was", edited("2030-01-02", "2030-02-30"), "expirationDate: must be a time"],
  ["nested user data", edited("password: hunter2", "hunter2: [hunter2]"), "line 26 must be text"],
  ["too much user data", edited("hunter2", "hunter2".repeat(40_000)), "userData: must be at most"],
  ["broken user data", edited("hunter2", "hunter2: x"), "f:26: is not valid YAML"],
])("refuses %s", (_, text, message) => {
  const { fleet, errors } = read(text);
  expect(errors).toEqual([expect.stringContaining(message)]);
  expect(errors[0]).not.toMatch("hunter2");
  expect(fleet).toBeUndefined();
});

test.each([
  ["kubectl's output", () => KUBECTL_OUTPUT, "kind: List"],
  ["an export", () => toYaml(toBoskos(read(KUBECTL_OUTPUT).fleet)), "kind: List"],
  ["an export as JSON", () => JSON.stringify(toBoskos(read(KUBECTL_OUTPUT).fleet)), '"List"}'],
])("no cut of %s passes for a smaller fleet", (_, write, end) => {
  const text = write();
  const wholeAt = text.indexOf(end) + end.length;
  for (let length = 0; length < wholeAt; length++) {
    expect(read(text.slice(0, length)).fleet, `the first ${length} bytes`).toBeUndefined();
  }
  expect(read(text.slice(0, wholeAt)).fleet.resources).toHaveLength(3);
});

test("a time may have a space in place of its T", () => {
  expect(read(edited("01T10:00", "01 10:00"))).toEqual(read(KUBECTL_OUTPUT));
});

test("reports every problem at once", () => {
  expect(read(edited("held", "Held").replace("max-count: 2", "max-count: -2")).errors).toEqual([
    expect.stringContaining("f:14: items[0].metadata.name"),
    expect.stringContaining("f:42: items[3].spec.max-count"),
  ]);
});

test("writes only the fields of Boskos' CRDs, and no null", () => {
  const { items } = JSON.parse(JSON.stringify(toBoskos(read(KUBECTL_OUTPUT).fleet, "back")));
  expect([items[0], items[2]]).toStrictEqual([
    {
      apiVersion: "boskos.k8s.io/v1",
      kind: "DRLCObject",
      metadata: { name: "cluster", namespace: "back" },
      spec: {
        state: "free",
        "min-count": 0,
        "max-count": 2,
        lifespan: 5_400_000_000_000,
        config: { type: "", content: "" },
      },
    },
    {
      apiVersion: "boskos.k8s.io/v1",
      kind: "ResourceObject",
      metadata: { name: "new", namespace: "back" },
      spec: { type: "project" },
      status: { state: "dirty", owner: "" },
    },
  ]);
});

test("an export reads back as the same fleet, in YAML and in JSON", () => {
  const word = fc.constantFrom("a", "no", "007", "1e3", "null", "0x1f", "constructor");
  const text = fc.oneof(word, fc.string({ unit: "grapheme" }), fc.constant(" a\n\n- b: #\n"));
  const optional = (value) => fc.option(value, { nil: undefined });
  const time = optional(fc.nat().map((seconds) => new Date(seconds * 1000)));
  const named = (shape) =>
    fc.uniqueArray(fc.record(shape), { minLength: 1, selector: (x) => x.name });
  const resources = named({
    name: word,
    type: word,
    state: word,
    owner: optional(word),
    userData: fc.dictionary(text, text),
    updateTime: time,
    expireTime: time,
  });
  const dynamicTypes = named({
    name: word,
    initialState: word,
    minCount: fc.nat(9),
    maxCount: fc.nat(9),
    lifespan: optional(fc.record({ seconds: fc.nat(1e7), nanos: fc.constantFrom(0, 5e8) })),
    needs: fc.dictionary(word, fc.integer({ min: 1, max: 9 })),
    configType: word,
    configContent: text,
  });
  fc.assert(
    fc.property(resources, dynamicTypes, (someResources, someTypes) => {
      const fleet = {
        resources: someResources.map((resource) => Resource.create(resource)),
        dynamicTypes: someTypes.map((type) => DynamicType.create(type)),
      };
      expect(read(toYaml(toBoskos(fleet))).fleet).toEqual(fleet);
      expect(read(JSON.stringify(toBoskos(fleet, "ci"))).fleet).toEqual(fleet);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each(savedYaml(KUBECTL_OUTPUT))("kubectl's output means the same %s", (_, bytes) => {
  expect(read(bytes)).toEqual({ fleet: read(KUBECTL_OUTPUT).fleet, errors: [] });
});
