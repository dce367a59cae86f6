import { formatVector, parseVector } from "@paddock/resources";
import { describe, expect, test } from "vitest";
import {
  basicPool,
  emptyPool,
  poolOfMachine,
  poolOfShape,
  withMachineTypes,
  withName,
  withShapeLabels,
} from "./builders.ts";
import { definePool } from "./define-pool.ts";
import { dumpSnapshot, formatPool, formatSnapshot } from "./format.ts";
import { node, NOW_MS, pod, snapshotOf } from "./testing.ts";
import {
  readTitusCapacityGroup,
  readTitusMachineType,
  readTitusPool,
  titusResizePatch,
} from "./titus.ts";

test.each([
  [{ name: "" }, "name"],
  [{ name: "a b" }, "name"],
  [{ selector: "a in b" }, "selector"],
  [{ name: "default", selector: "a" }, "selector"],
  [{ shape: { cpu: "8 cores" } }, "shape[cpu]"],
  [{ shape: { "a b": 1 } }, "shape"],
  [{ shape: new Map([["cpu", -1n]]) }, "shape"],
  [{ labels: { a: "b c" } }, "labels"],
  [{ taints: [{ key: "a", effect: "Never" }] }, "taints[0].effect"],
  [{ taints: [{ key: "", effect: "NoSchedule" }] }, "taints[0]"],
  [{ size: -1 }, "size"],
  [{ rules: {} }, "rules.maxSize"],
  [{ rules: { minSize: 3, maxSize: 2 } }, "rules.maxSize"],
  [{ rules: { maxSize: 9, minIdle: 2, maxIdle: 1 } }, "rules.maxIdle"],
  [{ rules: { maxSize: 9, minScaleUpStep: 2 } }, "rules.minScaleUpStep"],
  [{ rules: { maxSize: 9, maxIdle: 2, minScaleUpStep: 3 } }, "rules.minScaleUpStep"],
  [{ headroom: { chunk: { cpu: 0 }, chunks: 1 } }, "headroom.chunk"],
  [{ headroom: { chunk: { cpu: 1 }, percent: NaN } }, "headroom.percent"],
  [{ target: { apiVersion: "v1", kind: "", name: "a" } }, "target.kind"],
  [{ coolDownMs: -1 }, "coolDownMs"],
])("a definition with %j is refused for its %s", (definition, field) => {
  expect(() => definePool({ name: "p", ...definition })).toThrow(
    expect.objectContaining({ reason: "INVALID_POOL", field }),
  );
});

describe("builders", () => {
  const machine = {
    name: "m",
    resources: parseVector({ cpu: 10, memory: 100, "nvidia.com/gpu": 8 }, ""),
    labels: {},
  };

  test("start a pool with or without rules", () => {
    expect(emptyPool()).toMatchObject({
      name: "emptyResourcePool",
      size: undefined,
      rules: undefined,
    });
    expect(basicPool("p", { cpu: 1 }, 3)).toMatchObject({ name: "p", size: 3, rules: undefined });
    expect(poolOfShape("p", { cpu: 1 }, 3).rules).toEqual({
      minIdle: 0,
      maxIdle: 2,
      minSize: 0,
      maxSize: 10,
      minScaleUpStep: 1,
      autoScaling: true,
    });
  });

  test("divide a machine, rounding down", () => {
    const pool = poolOfMachine("p", machine, 3, 1);
    expect(formatVector(pool.shape.resources)).toEqual({
      cpu: "3333m",
      memory: "33",
      "nvidia.com/gpu": "2",
    });
  });

  test.each([0, -1, 1.5])("fault 15: refuse to divide a machine into %d parts", (parts) => {
    expect(() => poolOfMachine("p", machine, parts, 1)).toThrow(
      "parts: must be a whole number above 0",
    );
  });

  test("change a copy", () => {
    const pool = withShapeLabels(emptyPool(), { a: "1", machineTypes: " m5, ,r5 " });
    expect([pool.shape.labels, pool.machineTypes]).toEqual([{ a: "1" }, ["m5", "r5"]]);
    expect(withMachineTypes(pool, []).machineTypes).toEqual(["m5", "r5"]);
    expect(withMachineTypes(pool, ["c5"]).machineTypes).toEqual(["c5"]);
    expect([withName(pool, "q").name, pool.name]).toEqual(["q", "emptyResourcePool"]);
    expect(() => withName(pool, "a b")).toThrow("name: ");
  });
});

describe("Titus' objects", () => {
  const vector = { cpu: 8, memoryMB: 32768, diskMB: 1024, networkMBPS: 2500 };
  const quantities = {
    cpu: "8",
    memory: "32Gi",
    "ephemeral-storage": "1Gi",
    "titus/network": "2500M",
  };
  const object = (kind, spec) => ({
    kind,
    metadata: { name: "object", resourceVersion: "41" },
    spec,
  });
  const config = (spec) =>
    object("ResourcePoolConfig", {
      name: "elastic",
      resourceShape: { ...vector, labels: { machineTypes: "m5,r5" } },
      resourceCount: 15,
      requestedAt: 1_600_000_000,
      scalingRules: { maxIdle: 4, maxSize: 20, autoScalingEnabled: true },
      ...spec,
    });

  test("a pool is its own target, and is resized at the version read", () => {
    const pool = readTitusPool(config());
    expect(formatVector(pool.shape.resources)).toEqual(quantities);
    expect(pool).toMatchObject({
      name: "elastic",
      size: 15,
      requestedAtMs: 1_600_000_000_000,
      machineTypes: ["m5", "r5"],
      rules: { minSize: 0, maxSize: 20, maxIdle: 4, minScaleUpStep: 1, autoScaling: true },
      target: { kind: "ResourcePoolConfig", namespace: "default", name: "object" },
    });
    expect(titusResizePatch(pool, 20, { nowMs: NOW_MS + 999 })).toEqual({
      metadata: { resourceVersion: "41" },
      spec: { resourceCount: 20, requestedAt: NOW_MS / 1000 },
    });
    expect(() => titusResizePatch(pool, 21, { nowMs: NOW_MS })).toThrow("from 0 to 20, not 21");
  });

  test("rules that are all zero are no rules", () => {
    expect(
      readTitusPool(config({ scalingRules: { maxSize: 0, autoScalingEnabled: false } })).rules,
    ).toBeUndefined();
  });

  test.each([
    [{ resourceCount: -5 }, "spec.resourceCount: must not be negative"],
    [{ resourceShape: { cpu: "8" } }, "spec.resourceShape.cpu: must be a whole number"],
    [{ scalingRules: { minSize: 3, maxSize: 1 } }, "spec.scalingRules.maxSize: must be at least"],
  ])("fault 15: an error keeps its cause: %j", (spec, message) => {
    expect(() => readTitusPool(config(spec))).toThrow(`ResourcePoolConfig object: ${message}`);
  });

  test("a machine type", () => {
    const machine = readTitusMachineType(
      object("MachineTypeConfig", { name: "m5", ...vector, gpu: 2 }),
    );
    expect([machine.name, formatVector(machine.resources)]).toEqual([
      "m5",
      { ...quantities, "nvidia.com/gpu": "2" },
    ]);
  });

  test.each([
    [{}, "search"],
    [{ tier: "CRITICAL", originalName: "Search_API" }, "Search_API"],
    [{ tier: "flex" }, undefined],
    [{ schedulerName: "fenzo" }, undefined],
  ])("a capacity group with %j loads as %s", (more, name) => {
    const spec = {
      capacityGroupName: "search",
      resourcePoolName: "p",
      schedulerName: "kubeScheduler",
      instanceCount: 3,
      resourceDimensions: vector,
    };
    const group = readTitusCapacityGroup(object("CapacityGroup", { ...spec, ...more }));
    expect(group).toEqual(
      name && {
        name,
        pool: "p",
        count: 3,
        resources: parseVector({ ...quantities, "nvidia.com/gpu": 0 }, ""),
      },
    );
  });
});

describe("the three levels of detail", () => {
  const definition = poolOfShape("p", { cpu: 8 }, 3);
  const manifests = [node("n", { cpu: 8 }, { pool: "p" }), pod("a", { cpu: 1 }, { node: "n" })];
  const pool = snapshotOf(manifests, { pools: [definition] }).pool("p");

  test("of a pool", () => {
    const brief = { Name: "p", ResourceCount: 3, AutoScalingEnabled: true };
    const at = (level) => JSON.parse(formatPool(definition, level));
    expect([at(0), at(7), at(1)]).toEqual([
      brief,
      brief,
      { ...brief, ResourceShape: { cpu: "8" } },
    ]);
    expect(at(2)).toMatchObject({
      name: "p",
      shape: { resources: { cpu: "8" } },
      rules: { maxSize: 10 },
    });
  });

  test("of a snapshot", () => {
    const brief = {
      Name: "p",
      ActiveNodeCount: 1,
      BootstrappingNodeCount: 0,
      CordonedNodeCount: 0,
      BrokenNodeCount: 0,
      NotProvisionedShapeCount: 2,
      OnWayOutNodeCount: 0,
      ExcludedNodeCount: 0,
    };
    const full = {
      ...brief,
      ActiveResources: { cpu: "8", pods: "110" },
      NotProvisionedResources: { cpu: "16" },
      OnWayOutResources: {},
    };
    expect([0, -1, 1, 2].map((level) => JSON.parse(formatSnapshot(pool, level)))).toEqual([
      brief,
      brief,
      full,
      full,
    ]);
  });

  test("of a dump", () => {
    expect([...dumpSnapshot(pool)]).toEqual([formatSnapshot(pool), formatPool(definition)]);
    expect([...dumpSnapshot(pool, { nodes: true })].slice(2)).toEqual([
      '{"Name":"n","Up":true,"OnWayOut":false,"Class":"active"}',
    ]);
    expect([...dumpSnapshot(pool, { pods: true, level: 1 })].slice(2)).toEqual([
      '{"Name":"default/a","State":"Running","Node":"n","Class":"scheduled","Resources":{"cpu":"1","pods":"1"}}',
    ]);
  });
});
