import { expect, test } from "vitest";
import { diffOf } from "./diff.ts";

const ref = (kind) => ({ apiVersion: "v1", kind, namespace: "shop", name: "a" });

test("a Secret's diff shows which keys change, and no value", () => {
  const copy = (text) => ({ "kubectl.kubernetes.io/last-applied-configuration": text, team: "a" });
  const before = {
    data: { same: "s1", changed: "s2", gone: "s3" },
    metadata: { annotations: copy("s4") },
  };
  const after = {
    data: { same: "s1", changed: "s5" },
    stringData: { added: "s6" },
    metadata: { annotations: copy("s7") },
  };
  const diff = diffOf(ref("Secret"), { before, after });
  expect(diff).not.toMatch(/s\d/);
  expect(diff.split("\n").filter((line) => /^[+-]/.test(line))).toEqual([
    '-  changed: "*** (before)"',
    '-  gone: "***"',
    '+  changed: "*** (after)"',
    '-    kubectl.kubernetes.io/last-applied-configuration: "*** (before)"',
    '+    kubectl.kubernetes.io/last-applied-configuration: "*** (after)"',
    "+stringData:",
    '+  added: "***"',
  ]);
});

test("a Secret's misspelt fields, and other tools' copies of it, are masked too", () => {
  const annotations = {
    "banzaicloud.com/last-applied": "s1",
    "objectset.rio.cattle.io/applied": "s2",
  };
  const after = { type: "Opaque", stringdata: { pin: "s3" }, pin: "s4", metadata: { annotations } };
  const diff = diffOf(ref("Secret"), { after });
  expect(diff).not.toMatch(/s\d/);
  expect(diff).toContain('+stringdata: "***"\n+type: Opaque');
});

test("bookkeeping and the order of keys make no difference", () => {
  const before = { a: 1, b: 2, metadata: { resourceVersion: "1", managedFields: [] } };
  expect(diffOf(ref("ConfigMap"), { before, after: { metadata: {}, b: 2, a: 1 } })).toBe("");
});

test("a new object, and one with too many edits to search, are shown whole", () => {
  expect(diffOf(ref("ConfigMap"), { after: { a: 1 } })).toBe(
    "@@ -0,0 +1,2 @@\n+a: 1\n+metadata: {}\n",
  );
  const side = (mark) => ({ lines: Array.from({ length: 2000 }, (_, n) => mark + n) });
  const diff = diffOf(ref("ConfigMap"), { before: side("a"), after: side("b") });
  expect(diff).toMatch(/^@@ -1,2002 \+1,2002 @@\n-lines:\n-- a0\n/);
});
