import type { Vector } from "@paddock/resources";
import { grainOf } from "./amounts.ts";
import { definePool, isCount } from "./define-pool.ts";
import { CapacityError } from "./errors.ts";
import type { MachineType, Pool } from "./pool.ts";
import { splitList } from "./read/pod.ts";
import type { Labels, ResourceList } from "./records.ts";

/** The pool names that Titus' own tests use. */
export const TEST_POOL_NAMES = [
  "integrationTestResourcePool",
  "integrationTestResourcePool2",
] as const;

const STARTING_RULES = { minIdle: 0, maxIdle: 2, minSize: 0, maxSize: 10, autoScaling: true };

export function emptyPool(): Pool {
  return definePool({ name: "emptyResourcePool" });
}

/** A pool with no scaling rules. */
export function basicPool(name: string, shape: ResourceList | Vector, size: number): Pool {
  return definePool({ name, shape, size });
}

/** A pool that scales by itself from 0 to 10 shapes, with at most 2 idle. */
export function poolOfShape(name: string, shape: ResourceList | Vector, size: number): Pool {
  return definePool({ name, shape, size, rules: STARTING_RULES });
}

/** The same, where a shape is one of `parts` equal parts of a machine, rounded down. */
export function poolOfMachine(
  name: string,
  machine: MachineType,
  parts: number,
  size: number,
): Pool {
  if (!isCount(parts) || parts === 0) {
    throw new CapacityError(
      "INVALID_POOL",
      `must be a whole number above 0, not ${parts}`,
      "parts",
    );
  }
  const shape = new Map<string, bigint>();
  for (const [resource, milli] of machine.resources) {
    const grain = grainOf(resource);
    shape.set(resource, (milli / grain / BigInt(parts)) * grain);
  }
  return withMachineTypes(poolOfShape(name, shape, size), [machine.name]);
}

export function withName(pool: Pool, name: string): Pool {
  return { ...pool, name: definePool({ name, selector: pool.selector }).name };
}

/** Adds labels to the shape. As in Titus, `machineTypes` is no label but a list with commas. */
export function withShapeLabels(pool: Pool, { machineTypes = "", ...added }: Labels): Pool {
  const shape = { ...pool.shape, labels: { ...pool.shape.labels, ...added } };
  return withMachineTypes({ ...pool, shape }, splitList(machineTypes));
}

/** An empty list changes nothing. */
export function withMachineTypes(pool: Pool, machineTypes: readonly string[]): Pool {
  return machineTypes.length === 0 ? pool : { ...pool, machineTypes: [...machineTypes] };
}
