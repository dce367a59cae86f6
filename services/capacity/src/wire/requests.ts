import type * as api from "@paddock/api/capacity";
import { durationToMs } from "@paddock/api/common";
import { CapacityError, definePool } from "@paddock/capacity-model";
import { formatVector, parseVector, ResourceError } from "@paddock/resources";
import { invalidField, maskedFields } from "@paddock/runtime";
import { poolOfSpec } from "../domain/catalog.ts";
import type { ClaimRequest } from "../domain/claims.ts";
import type { PoolSpec, Texts } from "../domain/rows.ts";

const SPEC_FIELDS = {
  selector: "selector",
  shape: "shape",
  machine_types: "machineTypes",
  rules: "rules",
  headroom: "headroom",
  target: "target",
  bootstrap_timeout: "bootstrapMs",
  cool_down: "coolDownMs",
  include_kubelet_backend: "includeKubeletBackend",
} as const satisfies Record<string, keyof PoolSpec>;

/** The library's names for a pool's fields, where they are not the proto's. */
const PROTO_NAMES = new Map([
  ["shape", "shape.resources"],
  ["labels", "shape.labels"],
  ["taints", "shape.taints"],
  ["bootstrapMs", "bootstrap_timeout"],
  ["coolDownMs", "cool_down"],
]);

/** Checks the definition. Its rules get their defaults now, so that a later release cannot move them. */
export function poolSpecOf(pool: api.Pool): PoolSpec {
  const { name, rules, bootstrapTimeout, coolDown } = pool;
  try {
    const spec = {
      selector: pool.selector,
      shape: pool.shape,
      machineTypes: pool.machineTypes,
      rules: rules && definePool({ name, rules: withDefaults(rules) }).rules,
      headroom: pool.headroom,
      target: pool.target,
      bootstrapMs: bootstrapTimeout && durationToMs(bootstrapTimeout),
      coolDownMs: coolDown && durationToMs(coolDown),
      includeKubeletBackend: pool.includeKubeletBackend,
    };
    poolOfSpec(name, spec);
    return spec;
  } catch (error) {
    if (!(error instanceof CapacityError)) throw error;
    const path = error.field.replace(/^[^[]*/, (head) => PROTO_NAMES.get(head) ?? snakeCase(head));
    throw invalidField(`pool.${path}`, `${error.problem} (in pool ${JSON.stringify(name)})`);
  }
}

export function poolChangeOf(pool: api.Pool, mask: readonly string[] | undefined): PoolSpec {
  const paths = maskedFields(mask, {
    selector: pool.selector !== "",
    shape: pool.shape !== undefined,
    machine_types: pool.machineTypes.length > 0,
    rules: pool.rules !== undefined,
    headroom: pool.headroom !== undefined,
    target: pool.target !== undefined,
    bootstrap_timeout: pool.bootstrapTimeout !== undefined,
    cool_down: pool.coolDown !== undefined,
    include_kubelet_backend: pool.includeKubeletBackend,
  });
  const spec = poolSpecOf(pool);
  return Object.fromEntries([...paths].map((path) => [SPEC_FIELDS[path], spec[SPEC_FIELDS[path]]]));
}

export function claimRequestOf(claim: api.ClaimRequest, at: number): ClaimRequest {
  const { name, demand, pin, drain, ttl } = claim;
  const field = `claims[${at}].demand.resources`;
  return {
    name,
    ttlMs: ttl && durationToMs(ttl),
    demand: demand && {
      pool: demand.pool,
      count: demand.count,
      resources: demand.wholeNodes ? undefined : quantitiesOf(demand.resources, field, name),
      ref: demand.ref,
    },
    pin,
    drain: drain && { ...drain, pool: "" },
  };
}

/** In canonical form. `owner` names the object that has them. */
export function quantitiesOf(written: Texts, field: string, owner: string): Texts {
  const within = ` (in ${JSON.stringify(owner)})`;
  try {
    const vector = parseVector(written, field);
    if ([...vector.values()].some((milli) => milli > 0n)) return formatVector(vector);
  } catch (error) {
    if (!(error instanceof ResourceError)) throw error;
    throw invalidField(error.field, error.problem + within);
  }
  throw invalidField(field, `must have some of a resource${within}`);
}

function withDefaults({ maxSize = 0, minScaleUpStep, ...rest }: api.ScalingRules) {
  return { ...rest, maxSize, minScaleUpStep: minScaleUpStep || undefined };
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}
