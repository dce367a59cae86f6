import { isDeepStrictEqual } from "node:util";
import type { Field } from "@paddock/documents";
import { formatDuration } from "@paddock/runtime/duration";
import type { Labels, Policy, StepConfig, TypeConfig } from "../domain/config.ts";
import { readStep, type Scope } from "./step.ts";
import {
  readCount,
  readDurationMs,
  readLabels,
  readNamespaces,
  readPoolName,
  readState,
} from "./values.ts";

export const POLICY_KEYS = [
  "ttl",
  "max-ttl",
  "max-hold",
  "return-state",
  "ready",
  "retire",
  "labels",
  "pool",
  "exclusive",
  "require-namespace",
  "namespaces",
  "clean",
  "setup",
  "teardown",
] as const;

interface Setting<Value> {
  readonly value: Value;
  readonly field: Field;
}

type OrOff<Value> = Value extends StepConfig ? Value | false : Value;

/** What `paddock:` keys say, and where, before anything is inherited. */
export type Settings = { readonly [Key in keyof Policy]?: Setting<OrOff<Required<Policy>[Key]>> };

interface PaddockKeys {
  readonly settings: Settings;
  readonly labels: Labels;
  readonly pool: Setting<string> | undefined;
}

export function readSettings(field: Field, scope: Scope): PaddockKeys {
  const key = field.keys(POLICY_KEYS, (unknown, message) => unknown.error(message));
  const step = (stepField: Field) => readStep(stepField, scope);
  const settings = defined<Settings>({
    ttlMs: setting(key("ttl"), readDurationMs),
    maxTtlMs: setting(key("max-ttl"), readDurationMs),
    maxHoldMs: setting(key("max-hold"), readDurationMs),
    returnState: setting(key("return-state"), readState),
    ready: setting(key("ready"), readCount),
    retire: setting(key("retire"), (retire) => retire.boolean()),
    exclusive: setting(key("exclusive"), (exclusive) => exclusive.boolean()),
    requireNamespace: setting(key("require-namespace"), (required) => required.boolean()),
    namespaces: setting(key("namespaces"), readNamespaces),
    clean: setting(key("clean"), step),
    setup: setting(key("setup"), step),
    teardown: setting(key("teardown"), step),
  });
  for (const own of scope.type === "" ? [key("labels"), key("pool")] : []) {
    if (own.present) own.error("belongs on an entry, not at the top of the file");
  }
  return { settings, labels: readLabels(key("labels")), pool: setting(key("pool"), readPoolName) };
}

function setting<Value>(
  field: Field,
  read: (field: Field) => Value | undefined,
): Setting<Value> | undefined {
  const value = read(field);
  return value === undefined ? undefined : { value, field };
}

/** Joins the settings of the entries of one type, which must agree. */
export function mergeSettings(all: readonly Settings[]): Settings {
  let merged: Settings = {};
  for (const settings of all) {
    const earlier = new Map<string, Setting<unknown>>(Object.entries(merged));
    for (const [name, { value, field }] of Object.entries(settings)) {
      const first = earlier.get(name);
      if (first && !isDeepStrictEqual(first.value, value)) {
        field.error(`differs from line ${first.field.line}, which sets it for the same type`);
      }
    }
    merged = { ...settings, ...merged };
  }
  return merged;
}

/** The policy for the types that the file does not list. */
export function defaultPolicy(top: Settings): Policy {
  checkTtl({}, top);
  return toPolicy(top);
}

/** A type's own settings over the file's. */
export function typePolicy(
  top: Settings,
  own: Settings,
  { lifeCycle, mirror }: Pick<TypeConfig, "lifeCycle" | "mirror">,
): Policy {
  checkTtl(top, own);
  const policy = toPolicy({ ...top, ...own });
  if (!mirror) own.exclusive?.field.error("applies only to a type with a pool");
  if (!lifeCycle) {
    for (const misplaced of [mirror ? undefined : own.setup, own.teardown, own.ready, own.retire]) {
      misplaced?.field.error(
        "applies only to a dynamic type: one with max-count in place of names",
      );
    }
    return policy;
  }
  const { maxCount } = lifeCycle;
  if (policy.ready === undefined || policy.ready <= maxCount) return policy;
  // A number meant for every type is cut to fit a small one.
  if (maxCount > 0) own.ready?.field.error(`must be at most max-count, which is ${maxCount}`);
  return { ...policy, ready: maxCount };
}

function checkTtl(inherited: Settings, own: Settings): void {
  const { ttlMs, maxTtlMs } = { ...inherited, ...own };
  if (!ttlMs || !maxTtlMs || ttlMs.value <= maxTtlMs.value) return;
  const at = ({ value, field }: Setting<number>) => `${formatDuration(value)}, line ${field.line}`;
  if (own.ttlMs) ttlMs.field.error(`must be at most max-ttl (${at(maxTtlMs)})`);
  else if (own.maxTtlMs) maxTtlMs.field.error(`must be at least ttl (${at(ttlMs)})`);
}

function toPolicy(settings: Settings): Policy {
  return defined<Policy>({
    ttlMs: settings.ttlMs?.value,
    maxTtlMs: settings.maxTtlMs?.value,
    maxHoldMs: settings.maxHoldMs?.value,
    returnState: settings.returnState?.value,
    ready: settings.ready?.value,
    retire: settings.retire?.value,
    exclusive: settings.exclusive?.value,
    requireNamespace: settings.requireNamespace?.value,
    namespaces: settings.namespaces?.value,
    clean: settings.clean?.value || undefined,
    setup: settings.setup?.value || undefined,
    teardown: settings.teardown?.value || undoing(settings.setup?.value),
  });
}

/** What a bundle sets up is deleted at the end of a tear-down, so such a type always has one. */
function undoing(setup: StepConfig | false | undefined): StepConfig | undefined {
  if (!setup || setup.action.kind !== "bundle") return undefined;
  return { ...setup, action: { ...setup.action, manifests: [] } };
}

/** Drops undefined values, which would hide inherited ones and do not survive JSON. */
function defined<Shape extends object>(shape: Shape): Partial<Shape> {
  const entries = Object.entries(shape).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries) as Partial<Shape>;
}
