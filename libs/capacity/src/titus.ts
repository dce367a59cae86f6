import {
  type Fields,
  fieldsOf,
  ResourceError,
  textOf,
  UNIT,
  type Vector,
} from "@paddock/resources";
import { withShapeLabels } from "./builders.ts";
import { resizePool, type ResizeOptions } from "./changes.ts";
import { definePool, type PoolDefinition } from "./define-pool.ts";
import { CapacityError } from "./errors.ts";
import { GPU, TITUS } from "./names.ts";
import type { CapacityGroup, MachineType, Pool } from "./pool.ts";
import { flagOf, integerOf, labelsOf, nameOf } from "./read/fields.ts";
import { namespaceOf } from "./read/pod.ts";
import { titleOf } from "./read/template.ts";
import type { JsonObject } from "./records.ts";

export const TITUS_API_VERSION = "config.com.netflix.titus/v1";

/** Each field of Titus' vector, with its resource and how many of that resource's units it is. */
const DIMENSIONS = [
  ["cpu", "cpu", 1n],
  ["gpu", GPU, 1n],
  ["memoryMB", "memory", 2n ** 20n],
  ["diskMB", "ephemeral-storage", 2n ** 20n],
  ["networkMBPS", TITUS.network, 10n ** 6n],
] as const;

/** A `ResourcePoolConfig`, which becomes its own target. Throws a {@link CapacityError}. */
export function readTitusPool(manifest: unknown): Pool {
  return reading(manifest, (spec, metadata) => {
    const name = textOf(spec.name, "spec.name") || nameOf(metadata);
    const shape = fieldsOf(spec.resourceShape, "spec.resourceShape");
    const pool = definePool({
      name,
      shape: vectorOf(shape, "spec.resourceShape"),
      labels: { [TITUS.pool]: name },
      size: countOf(spec.resourceCount, "spec.resourceCount"),
      requestedAtMs: 1000 * integerOf(spec.requestedAt, "spec.requestedAt") || undefined,
      rules: rulesOf(fieldsOf(spec.scalingRules, "spec.scalingRules")),
      target: {
        apiVersion: TITUS_API_VERSION,
        kind: "ResourcePoolConfig",
        namespace: namespaceOf(metadata),
        name: nameOf(metadata),
      },
      version: textOf(metadata.resourceVersion, "metadata.resourceVersion"),
    });
    return withShapeLabels(pool, labelsOf(shape.labels, "spec.resourceShape.labels"));
  });
}

/** A `MachineTypeConfig`. Throws a {@link CapacityError}. */
export function readTitusMachineType(manifest: unknown): MachineType {
  return reading(manifest, (spec, metadata) => ({
    name: textOf(spec.name, "spec.name") || nameOf(metadata),
    resources: vectorOf(spec, "spec"),
    labels: labelsOf(spec.labels, "spec.labels"),
  }));
}

/** A `CapacityGroup`, or undefined if it is for another scheduler or tier and reserves nothing. */
export function readTitusCapacityGroup(manifest: unknown): CapacityGroup | undefined {
  return reading(manifest, (spec, metadata) => {
    const tier = textOf(spec.tier, "spec.tier").toLowerCase();
    if (spec.schedulerName !== "kubeScheduler" || (tier !== "" && tier !== "critical"))
      return undefined;
    const field = "spec.resourceDimensions";
    return {
      name:
        textOf(spec.originalName, "spec.originalName") ||
        textOf(spec.capacityGroupName, "spec.capacityGroupName") ||
        nameOf(metadata),
      pool: textOf(spec.resourcePoolName, "spec.resourcePoolName"),
      resources: vectorOf(fieldsOf(spec.resourceDimensions, field), field),
      count: countOf(spec.instanceCount, "spec.instanceCount"),
    };
  });
}

/** The merge patch that resizes a Titus pool, if it is still as it was read. Refuses as `resizePool`. */
export function titusResizePatch(pool: Pool, size: number, options: ResizeOptions): JsonObject {
  resizePool(pool, size, options);
  return {
    metadata: { resourceVersion: pool.version },
    spec: { resourceCount: size, requestedAt: Math.floor(options.nowMs / 1000) },
  };
}

/** Titus writes a pool that has no rules as one whose rules are all zero. */
function rulesOf(rules: Fields): PoolDefinition["rules"] {
  if (!Object.values(rules).some(Boolean)) return undefined;
  const count = (key: string): number => countOf(rules[key], `spec.scalingRules.${key}`);
  const maxIdle = count("maxIdle");
  return {
    minIdle: count("minIdle"),
    maxIdle,
    minSize: count("minSize"),
    maxSize: count("maxSize"),
    minScaleUpStep: Math.max(1, Math.min(maxIdle, count("minimumScaleUpStep"))),
    autoScaling: flagOf(rules.autoScalingEnabled, "spec.scalingRules.autoScalingEnabled"),
  };
}

/** Zeros are kept: a group of no GPUs has no room for a pod that wants one. */
function vectorOf(fields: Fields, path: string): Vector {
  return new Map(
    DIMENSIONS.map(([field, resource, units]) => [
      resource,
      BigInt(countOf(fields[field], `${path}.${field}`)) * units * UNIT,
    ]),
  );
}

function countOf(value: unknown, field: string): number {
  const count = integerOf(value, field);
  if (count < 0) throw new ResourceError(field, `must not be negative, as ${count} is`);
  return count;
}

function reading<Result>(
  manifest: unknown,
  read: (spec: Fields, metadata: Fields) => Result,
): Result {
  try {
    const { spec, metadata } = fieldsOf(manifest, "");
    return read(fieldsOf(spec, "spec"), fieldsOf(metadata, "metadata"));
  } catch (error) {
    if (!(error instanceof ResourceError || error instanceof CapacityError)) throw error;
    const message = error.message.replace(/^rules\./, "spec.scalingRules.");
    throw new CapacityError("INVALID_OBJECT", `${titleOf(manifest)}: ${message}`);
  }
}
