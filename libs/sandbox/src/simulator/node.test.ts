import { expect, test } from "vitest";
import { nextNodeWrite } from "./node.ts";

/** Applies writes until there are none, and counts them. */
function settle({ metadata = {}, ...given }) {
  let node = { metadata: { name: "n", ...metadata }, ...given };
  for (let writes = 0; writes < 5; writes++) {
    const write = nextNodeWrite(node, writes * 60_000);
    if (!write) return { ...node, writes };
    const spec = { ...node.spec, ...write.fields.spec };
    node = { ...node, ...write.fields, metadata: { ...node.metadata, ...write.metadata }, spec };
  }
  throw new Error("the node never came to rest");
}

const taint = (name) => ({ key: `node.kubernetes.io/${name}`, effect: "NoSchedule" });

test("a new node takes two writes, and none after that", () => {
  const node = settle({ spec: { taints: [taint("not-ready")] } });
  expect(node).toMatchObject({ writes: 2, spec: { taints: [] } });
});

test("what the user set is kept", () => {
  const pressure = { type: "DiskPressure", status: "True" };
  const labels = { "kubernetes.io/arch": "arm64" };
  const given = { capacity: { cpu: "4" }, allocatable: { cpu: "3", memory: "1Gi" } };
  const node = settle({ metadata: { labels }, status: { ...given, conditions: [pressure] } });
  expect(node).toMatchObject({ metadata: { labels }, status: given });
  expect(node.status.capacity.memory).toBe("1Gi");
  expect(node.status.conditions).toContainEqual(pressure);
});

test("a cordoned node has the taint that says so", () => {
  expect(settle({ spec: { unschedulable: true } }).spec.taints).toEqual([taint("unschedulable")]);
});

test("a name too long for a label is not made one", () => {
  const { metadata } = settle({ metadata: { name: "n".repeat(64) } });
  expect(Object.keys(metadata.labels)).not.toContain("kubernetes.io/hostname");
});
