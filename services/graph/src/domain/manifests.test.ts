import { expect, test } from "vitest";
import * as make from "../testing/objects.ts";
import { manifestWarnings, readManifests } from "./manifests.ts";

const { after, annotated, configMap, object, stepsFor, valid, withMetadata } = make;
const good = configMap("good");
const secretWith = (fields) => object("v1", "Secret", "a", fields);

test.each([
  ["no name", { apiVersion: "v1", kind: "Service", metadata: {} }, "has no metadata.name"],
  ["null metadata", { apiVersion: "v1", kind: "Service", metadata: null }, "has no metadata.name"],
  ["a generated name", { ...good, metadata: { generateName: "a-" } }, "generateName"],
  ["a number for a name", withMetadata(good, { name: 7 }), "metadata.name must be a string"],
  ["a path for a name", configMap("../secrets/x"), "metadata.name is malformed"],
  ["a line break in a name", configMap("a\nb"), "metadata.name is malformed"],
  ["a long namespace", withMetadata(good, { namespace: "n".repeat(64) }), "has 64 bytes"],
  ["no kind", { apiVersion: "v1" }, "it has no kind"],
  ["no apiVersion", { kind: "Pod" }, "has no apiVersion"],
  ["null", "null", "not a JSON object"],
  ["broken JSON", '{"stringData": {"pin": 987654', "not a JSON object"],
  ["a List", { apiVersion: "v1", kind: "List", items: [] }, "as its items"],
  ["a word for a wave", annotated(good, { "argocd.argoproj.io/sync-wave": "x" }), "whole number"],
  ["a bare wave", annotated(good, { "argocd.argoproj.io/sync-wave": 1 }), "quote it"],
  ["half a target", annotated(good, { "config.kubernetes.io/depends-on": "Pod/a" }), "GROUP/KIND"],
  ["bad CEL", annotated(configMap("a"), { "paddock.dev/ready-when": "status.ok" }), "not defined"],
  ["a number in a Secret", make.secret("a", { pin: 987654 }), 'stringData["pin"] must be a string'],
  ["plain text as data", secretWith({ data: { p: "987654!?" } }), 'data["p"] is not base64'],
  ["unpadded data", secretWith({ data: { p: "987654" } }), 'data["p"] is not base64'],
  [
    "stringdata",
    secretWith({ stringdata: { p: "987654" } }),
    "stringdata is unknown: write stringData",
  ],
  ["a value in a key", secretWith({ data: { "p:987654": null } }), "data has a key that is not"],
  ["a value in a field", secretWith({ "p:987654": null }), "has a malformed field"],
  ["a Secret's lables", withMetadata(secretWith({}), { lables: {} }), "metadata.lables is unknown"],
  ["a Secret's bare label", withMetadata(secretWith({}), { labels: { v: 1 } }), 'labels["v"] must'],
  ["a quoted immutable", secretWith({ immutable: "true" }), "immutable must be true or false"],
])("an object with %s is refused, with its place", (_, bad, problem) => {
  const refusal = stepsFor([good, bad]);
  expect(refusal).toMatchObject({
    reason: "INVALID_OBJECT",
    message: expect.stringMatching(/^app.yaml:2: /),
    details: { file: "app.yaml", line: "2" },
  });
  expect(refusal.message).toContain(problem);
  expect(JSON.stringify(refusal)).not.toContain("987654");
});

test("a Secret's data may be wrapped, empty or null", () => {
  const data = { wrapped: "YWJj\r\nZA==\n", empty: "", none: null };
  expect(valid(stepsFor([secretWith({ data, type: "Opaque", immutable: true })]))).toHaveLength(1);
});

test("a duplicate is found across versions and the default namespace", () => {
  const first = object("autoscaling/v1", "HorizontalPodAutoscaler", "web");
  const second = withMetadata({ ...first, apiVersion: "autoscaling/v2" }, { namespace: "shop" });
  expect(stepsFor([first, good, second])).toMatchObject({
    reason: "DUPLICATE_OBJECT",
    message: "app.yaml:3: HorizontalPodAutoscaler.autoscaling/shop/web is also at app.yaml:1",
  });
});

test("a dependency outside the set is refused", () => {
  expect(stepsFor([after(good, "shop", configMap("absent"))])).toMatchObject({
    reason: "MISSING_DEPENDENCY",
    message: expect.stringMatching(/^app.yaml:1: .*"ConfigMap\/shop\/absent"/),
  });
});

test("several faults are reported at once, and the rest counted", () => {
  const lines = stepsFor(Array(8).fill("{}")).message.split("\n");
  expect(lines.slice(4)).toEqual(["app.yaml:5: it has no kind", "and 3 more"]);
});

test.each([
  ["bytes", Array(31).fill("x".repeat(2 * 1024 * 1024)), "has 65011712 bytes"],
  ["values", Array(5).fill(`[${"0,".repeat(1_000_000)}0]`), "has 5000005 values"],
])("too many %s are refused unread", (_, texts, problem) => {
  expect(stepsFor(texts)).toMatchObject({
    reason: "REQUEST_TOO_LARGE",
    message: expect.stringContaining(problem),
  });
});

test("scope comes from the cluster, or else from the set's own definitions", () => {
  const steps = stepsFor([
    withMetadata(object("rbac.authorization.k8s.io/v1", "ClusterRole", "a"), { namespace: "x" }),
    object("example.com/v1", "Planet", "b"),
    make.definition("example.com", "Planet", "Cluster"),
    withMetadata(good, { namespace: "other" }),
    good,
  ]);
  expect(valid(steps).map(({ ref }) => ref.namespace)).toEqual(["", "", "", "other", "shop"]);
});

test("the text is sent as it came, but for stringData and managedFields", () => {
  const big =
    '{"apiVersion":"example.com/v1","kind":"A","metadata":{"name":"a"},"n":9007199254740993}';
  const both = { ...make.secret("b", { a: "é", b: "new" }), data: { b: "b2xk", c: "Yw==" } };
  const [a, b, c] = valid(stepsFor([big, both, withMetadata(good, { managedFields: [] })]));
  expect(a.json).toBe(big);
  expect(JSON.parse(b.json)).toEqual(
    object("v1", "Secret", "b", { data: { a: "w6k=", b: "bmV3", c: "Yw==" } }),
  );
  expect(JSON.parse(c.json)).toEqual(good);
});

test("change rules and hooks each give one warning", () => {
  const rule = { "kapp.k14s.io/change-rule.db": "upsert after upserting db" };
  const hook = { "argocd.argoproj.io/hook": "PreSync" };
  const objects = [good, annotated(good, rule), annotated(good, { ...rule, ...hook })];
  expect(manifestWarnings(valid(readManifests(make.manifests(objects))))).toEqual([
    expect.stringMatching(/^app.yaml:2: kapp's change rules .* 1 more/),
    expect.stringMatching(/^app.yaml:3: Argo CD's hooks/),
  ]);
});
