import { setTimeout as sleep } from "node:timers/promises";
import {
  Headroom,
  Pool,
  ScalingRules,
  Shape,
  type Taint,
  type Target,
} from "@paddock/api/capacity";
import { durationFromMs } from "@paddock/api/common";
import type { CapacityClient } from "@paddock/client";
import { unlessMissing } from "@paddock/client/calls";
import { UsageError } from "@paddock/runtime/errors";
import { plural } from "@paddock/words";
import { withPaddock } from "../shared/connect.ts";
import { doubtsAboutUnits } from "../shared/figures.ts";
import { note, print, printable } from "../shared/output.ts";
import type { Pairs, WriteOptions } from "./options.ts";
import { describePool } from "./pool.ts";
import { wholeList } from "./source.ts";

const CLUSTER_API_VERSION = "cluster.x-k8s.io/v1beta2";
const TARGET_POLLS = 10;
const TARGET_POLL_MS = 200;

export interface DefineOptions {
  readonly selector?: string;
  readonly shape?: Pairs;
  readonly labels?: Pairs;
  readonly taint?: Taint[];
  readonly machineType?: string[];
  readonly minSize?: number;
  readonly maxSize?: number;
  readonly minIdle?: number;
  readonly maxIdle?: number;
  readonly step?: number;
  readonly autoScale?: boolean;
  readonly headroom?: Pairs;
  readonly headroomChunks?: number;
  readonly headroomPercent?: number;
  readonly target?: Omit<Target, "apiVersion">;
  readonly targetApiVersion?: string;
  readonly bootstrapTimeout?: number;
  readonly coolDown?: number;
  readonly unset?: readonly string[];
  readonly dryRun?: boolean;
}

export function define(name: string, options: DefineOptions & WriteOptions): Promise<void> {
  const validateOnly = options.dryRun;
  return withPaddock(options, async ({ capacity }) => {
    const known = await definitionOf(capacity, name);
    // It keeps the etag that was read, so another's change in between is not overwritten.
    const wanted = changed(known ?? Pool.create({ name }), options);
    const { pool = wanted } = known
      ? await capacity.updatePool({ pool: wanted, updateMask: ["*"], validateOnly })
      : await capacity.createPool({ pool: wanted, validateOnly });
    print(options.output, Pool.toJSON(pool), () => describePool(pool));
    const doubts = [options.shape, options.headroom].flatMap((each) =>
      doubtsAboutUnits(each ?? {}),
    );
    for (const doubt of doubts) note(`warning: ${doubt}`);
    if (validateOnly) return note("Nothing was changed.");
    if (pool.rules && !pool.target) note("Without --target its size is only recommended.");
    if (!known || options.selector) {
      const { nodes } = await capacity.listNodes({ pool: name, pageSize: 1 });
      if (nodes.length === 0) note("warning: no node is in this pool");
    }
    const failure = options.target && (await targetFailure(capacity, name));
    if (failure) note(`warning: ${failure}`);
  });
}

/** A pool may name a target that does not exist yet, so a typo shows only once that is read. */
async function targetFailure(capacity: CapacityClient, pool: string): Promise<string | undefined> {
  for (let poll = 0; poll < TARGET_POLLS; poll++) {
    const blocker = (await capacity.getSizing({ pool })).sizing?.blocker;
    if (blocker?.reason === "TARGET_FAILED") return blocker.message;
    if (blocker?.reason !== "TARGET_UNREAD") break;
    await sleep(TARGET_POLL_MS);
  }
  return undefined;
}

export function forget(name: string, options: WriteOptions): Promise<void> {
  return withPaddock(options, async ({ capacity }) => {
    await capacity.deletePool({ name });
    print(options.output, { name }, () =>
      printable(`${name} forgotten: its nodes are left as they are`),
    );
    const { reservations } = await wholeList(capacity.listReservations, {}, "reservations");
    const kept = reservations.filter(({ pool }) => pool === name).length;
    if (kept > 0)
      note(
        `It keeps ${plural(kept, "reservation")}: \`paddock capacity reserve ${name} NAME --delete\` ends one.`,
      );
  });
}

async function definitionOf(capacity: CapacityClient, name: string): Promise<Pool | undefined> {
  const found = await unlessMissing(capacity.getPool({ name, view: "POOL_VIEW_FULL" }));
  return found?.pool?.origin === "ORIGIN_NODES" ? undefined : found?.pool;
}

/** The pool with the parts that the flags give, and the rest as it was. */
export function changed(pool: Pool, flags: DefineOptions): Pool {
  const kept = <Part extends keyof Pool>(part: Part): Pool[Part] | undefined =>
    flags.unset?.includes(part) ? undefined : pool[part];
  const duration = (ms: number | undefined) => (ms === undefined ? undefined : durationFromMs(ms));
  const { minSize, maxSize, minIdle, maxIdle } = flags;
  const rules = overlaid(kept("rules"), {
    minSize,
    maxSize,
    minIdle,
    maxIdle,
    minScaleUpStep: flags.step,
    autoScaling: flags.autoScale,
  });
  if (rules && rules.maxSize === undefined) throw new UsageError("scaling rules need --max-size");
  // Raising the floor past the ceiling can only mean that both should move.
  if (rules?.maxIdle !== undefined && maxIdle === undefined)
    rules.maxIdle = Math.max(rules.maxIdle, minIdle ?? 0);

  const headroom = overlaid(kept("headroom"), {
    chunk: flags.headroom,
    chunks: flags.headroomChunks,
    percent: flags.headroomPercent,
  });
  if (headroom && (!headroom.chunk || (headroom.chunks ?? headroom.percent) === undefined)) {
    throw new UsageError("headroom needs --headroom, with --headroom-chunks or --headroom-percent");
  }
  const shape = overlaid(kept("shape"), {
    resources: flags.shape,
    labels: flags.labels,
    taints: flags.taint,
  });
  return {
    ...pool,
    selector: flags.selector ?? kept("selector") ?? "",
    shape: shape && Shape.fromPartial(shape),
    machineTypes: flags.machineType ?? pool.machineTypes,
    rules: rules && ScalingRules.fromPartial(rules),
    headroom: headroom && Headroom.fromPartial(headroom),
    target: targetOf(kept("target"), flags),
    bootstrapTimeout: duration(flags.bootstrapTimeout) ?? pool.bootstrapTimeout,
    coolDown: duration(flags.coolDown) ?? pool.coolDown,
    status: undefined,
  };
}

function targetOf(known: Target | undefined, flags: DefineOptions): Target | undefined {
  const target = flags.target ?? known;
  if (!target) {
    if (flags.targetApiVersion) throw new UsageError("--target-api-version needs --target");
    return undefined;
  }
  const implied = target.kind.startsWith("Machine") ? CLUSTER_API_VERSION : undefined;
  const apiVersion =
    flags.targetApiVersion ?? (known?.kind === target.kind ? known.apiVersion : implied);
  if (apiVersion) return { ...target, apiVersion };
  throw new UsageError(printable(`a ${target.kind} needs --target-api-version, such as apps/v1`));
}

/** Undefined if there was nothing, and nothing is given. */
function overlaid<Part extends object>(
  known: Part | undefined,
  given: Partial<Part>,
): Partial<Part> | undefined {
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  return known || entries.length > 0
    ? { ...known, ...(Object.fromEntries(entries) as Partial<Part>) }
    : undefined;
}
