import { durationFromMs } from "@paddock/api/common";
import { readBundle } from "@paddock/bundles";
import { UsageError } from "@paddock/runtime/errors";
import { plural } from "@paddock/words";
import { noteSome } from "../shared/output.ts";

const MOST_PROBLEMS = 100;

export interface RunFlags {
  readonly wait?: boolean;
  readonly timeout?: number;
  readonly concurrency?: number;
  readonly forceConflicts?: boolean;
  readonly recreate?: boolean;
  readonly owner?: string[];
}

export interface SetFlags extends RunFlags {
  readonly filename: readonly string[];
  readonly name?: string;
  readonly namespace?: string;
  readonly allowEmpty?: boolean;
}

/** Checking a large set, or planning it against a slow cluster, outlasts the SDK's usual limit. */
export const PATIENTLY = { attemptTimeoutMs: 300_000 };

/** Reads the files, and prints what is wrong with them. */
export async function readSet(flags: SetFlags) {
  const { filename, name, namespace, allowEmpty } = flags;
  const bundle = await readBundle(filename, namespace);
  const { manifests, errors, warnings } = bundle;
  warn(warnings);
  noteSome(errors, MOST_PROBLEMS);
  if (errors.length > 0) {
    throw new UsageError(
      `the manifests have ${plural(errors.length, "error")}, so nothing was sent`,
    );
  }
  if (manifests.length === 0 && !allowEmpty) {
    throw new UsageError(
      "found no objects, and an empty set prunes all that it held: --allow-empty permits that",
    );
  }
  const request = { name, namespace, manifests, allowEmpty, options: toRunOptions(flags) };
  return { bundle, request };
}

export function toRunOptions(flags: RunFlags) {
  const { wait, timeout, concurrency, forceConflicts, recreate, owner } = flags;
  return {
    noWait: wait === false,
    timeout: timeout === undefined ? undefined : durationFromMs(timeout),
    concurrency,
    forceConflicts,
    recreate,
    owners: owner,
  };
}

export function warn(warnings: readonly string[]): void {
  noteSome(
    warnings.map((warning) => `warning: ${warning}`),
    MOST_PROBLEMS,
  );
}

/** The one name that a command was given, as its argument or with `--name`. */
export function nameOf(argument: string | undefined, flags: { readonly name?: string }): string {
  const name = argument ?? flags.name;
  if (name === undefined) throw new UsageError("give a name: `paddock graph list` lists the sets");
  if (name !== (flags.name ?? name)) throw new UsageError("give one name, not two");
  return name;
}
