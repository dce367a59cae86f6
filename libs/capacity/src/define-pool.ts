import {
  labelKeyProblem,
  labelValueProblem,
  parseSelector,
  parseVector,
  quoted,
  ResourceError,
  type Selector,
  SelectorError,
  type Taint,
  taintsOf,
  type Vector,
  withoutZeros,
} from "@paddock/resources";
import { CapacityError } from "./errors.ts";
import { DEFAULT_POOL } from "./names.ts";
import type { Headroom, Pool, ScaleTarget, ScalingRules } from "./pool.ts";
import type { Labels, ResourceList } from "./records.ts";

/** A {@link Pool} as one writes it. Only the name is needed. */
export interface PoolDefinition {
  readonly name: string;
  /** As `kubectl -l` takes it. */
  readonly selector?: string | Selector;
  /** What one shape gives pods: a node's allocatable, not its capacity. */
  readonly shape?: ResourceList | Vector;
  readonly labels?: Labels;
  readonly taints?: readonly { key: string; value?: string; effect: string }[];
  readonly machineTypes?: readonly string[];
  readonly size?: number;
  readonly requestedAtMs?: number;
  readonly rules?: Partial<ScalingRules> & Pick<ScalingRules, "maxSize">;
  readonly headroom?: Partial<Omit<Headroom, "chunk">> & { readonly chunk: ResourceList | Vector };
  readonly target?: ScaleTarget;
  readonly bootstrapMs?: number;
  readonly coolDownMs?: number;
  readonly includeKubeletBackend?: boolean;
  readonly version?: string;
}

/** The largest count that a `/scale` subresource takes. */
export const MAX_COUNT = 2 ** 31 - 1;
const DEFAULT_BOOTSTRAP_MS = 15 * 60_000;
const DEFAULT_COOL_DOWN_MS = 10 * 60_000;

/** Checks a definition and fills in its defaults. Throws a {@link CapacityError} that names the field. */
export function definePool(definition: PoolDefinition): Pool {
  const { name, size, rules, headroom, target } = definition;
  const nameProblem = name === "" ? "must not be empty" : labelValueProblem(name);
  if (nameProblem) throw invalid("name", nameProblem);
  return {
    name,
    selector: selectorOf(definition),
    shape: {
      resources: vectorOf(definition.shape, "shape"),
      labels: checkedLabels(definition.labels ?? {}),
      taints: checkedTaints(definition.taints),
    },
    machineTypes: [...new Set(definition.machineTypes)],
    size: size === undefined ? undefined : countOf(size, "size"),
    requestedAtMs: definition.requestedAtMs,
    rules: rules && rulesOf(rules),
    headroom: headroom && headroomOf(headroom),
    target: target && checkedTarget(target),
    bootstrapMs: durationOf(definition.bootstrapMs ?? DEFAULT_BOOTSTRAP_MS, "bootstrapMs"),
    coolDownMs: durationOf(definition.coolDownMs ?? DEFAULT_COOL_DOWN_MS, "coolDownMs"),
    includeKubeletBackend: definition.includeKubeletBackend ?? false,
    version: definition.version ?? "1",
  };
}

function selectorOf({ name, selector: written = [] }: PoolDefinition): Selector | undefined {
  const selector = typeof written === "string" ? parseSelector(written) : written;
  if (selector instanceof SelectorError) throw invalid("selector", selector.message);
  if (selector.length === 0) return undefined;
  if (name !== DEFAULT_POOL) return selector;
  throw invalid(
    "selector",
    `"${DEFAULT_POOL}" holds the nodes of no other pool: choose another name`,
  );
}

function rulesOf(written: NonNullable<PoolDefinition["rules"]>): ScalingRules {
  const count = (key: Exclude<keyof ScalingRules, "autoScaling">, fallback?: number): number =>
    countOf(written[key] ?? fallback, `rules.${key}`);
  const [minSize, maxSize] = [count("minSize", 0), count("maxSize")];
  const minIdle = count("minIdle", 0);
  const maxIdle = count("maxIdle", minIdle);
  const minScaleUpStep = count("minScaleUpStep", 1);
  if (maxSize < minSize)
    throw invalid("rules.maxSize", `must be at least the least size, ${minSize}`);
  if (maxIdle < minIdle)
    throw invalid("rules.maxIdle", `must be at least the least idle, ${minIdle}`);
  // A larger step would overshoot the idle limit, and the pool would shrink again at once.
  const largestStep = Math.max(1, maxIdle);
  if (minScaleUpStep < 1 || minScaleUpStep > largestStep) {
    const range = largestStep === 1 ? "1" : `from 1 to ${largestStep}`;
    throw invalid("rules.minScaleUpStep", `must be ${range} while at most ${maxIdle} may be idle`);
  }
  const autoScaling = written.autoScaling ?? true;
  return { minIdle, maxIdle, minSize, maxSize, minScaleUpStep, autoScaling };
}

function headroomOf(written: NonNullable<PoolDefinition["headroom"]>): Headroom {
  const { chunks = 0, percent = 0 } = written;
  const chunk = vectorOf(written.chunk, "headroom.chunk");
  if (chunk.size === 0) throw invalid("headroom.chunk", "must ask for some of a resource");
  if (!(percent >= 0 && percent <= 1000))
    throw invalid("headroom.percent", "must be from 0 to 1000");
  return { chunk, chunks: countOf(chunks, "headroom.chunks"), percent };
}

function checkedTarget({ apiVersion, kind, namespace, name }: ScaleTarget): ScaleTarget {
  for (const [field, value] of Object.entries({ apiVersion, kind, name })) {
    if (!value) throw invalid(`target.${field}`, "must not be empty");
  }
  return { apiVersion, kind, namespace, name };
}

function checkedLabels(labels: Labels): Labels {
  for (const [key, value] of Object.entries(labels)) checkLabel(key, value, "labels");
  return { ...labels };
}

function checkedTaints(written: unknown): Taint[] {
  const taints = asPoolError(() => taintsOf(written, "taints"));
  for (const [at, { key, value }] of taints.entries()) checkLabel(key, value, `taints[${at}]`);
  return taints;
}

function checkLabel(key: string, value: string, field: string): void {
  const [keyProblem, valueProblem] = [labelKeyProblem(key), labelValueProblem(value)];
  if (keyProblem) throw invalid(field, `the key ${quoted(key)} ${keyProblem}`);
  if (valueProblem) throw invalid(field, `the value ${quoted(value)} ${valueProblem}`);
}

function vectorOf(written: ResourceList | Vector | undefined, field: string): Vector {
  const vector = isVector(written) ? written : asPoolError(() => parseVector(written, field));
  for (const [resource, milli] of vector) {
    const problem = milli < 0n ? "must not be negative" : labelKeyProblem(resource);
    if (problem) throw invalid(field, `the resource ${quoted(resource)} ${problem}`);
  }
  return withoutZeros(vector);
}

function isVector(value: unknown): value is Vector {
  return value instanceof Map;
}

function countOf(value: number | undefined, field: string): number {
  if (value !== undefined && isCount(value)) return value;
  throw invalid(field, `must be a whole number from 0 to ${MAX_COUNT}, not ${String(value)}`);
}

export function isCount(value: number): boolean {
  return Number.isInteger(value) && value >= 0 && value <= MAX_COUNT;
}

function durationOf(valueMs: number, field: string): number {
  if (Number.isFinite(valueMs) && valueMs >= 0) return valueMs;
  throw invalid(field, "must not be negative or endless");
}

function asPoolError<Result>(read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof ResourceError ? invalid(error.field, error.problem) : error;
  }
}

function invalid(field: string, problem: string): CapacityError {
  return new CapacityError("INVALID_POOL", problem, field);
}
