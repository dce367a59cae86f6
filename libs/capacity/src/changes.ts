import { mergePatch } from "@paddock/kube/json";
import { quoted } from "@paddock/resources";
import { isCount, MAX_COUNT } from "./define-pool.ts";
import { CapacityError } from "./errors.ts";
import type { Pool } from "./pool.ts";
import { keptAnnotations } from "./read/node.ts";
import type { JsonObject, NodeRecord, NodeTaint } from "./records.ts";
import type { Snapshot } from "./snapshot.ts";

export interface ResizeOptions {
  readonly nowMs: number;
  /** The version that the caller decided on. The resize is refused if the pool has changed since. */
  readonly version?: string;
}

/** The pool at another size and a new version. Throws a {@link CapacityError} if that is refused. */
export function resizePool(pool: Pool, size: number, { nowMs, version }: ResizeOptions): Pool {
  const title = `the pool ${quoted(pool.name)}`;
  if (!isCount(size)) {
    const problem = `must be a whole number from 0 to ${MAX_COUNT}, not ${size}`;
    throw new CapacityError("INVALID_SIZE", problem, "size");
  }
  checkVersion(title, pool.version, version);
  const { minSize = 0, maxSize = MAX_COUNT } = pool.rules ?? {};
  if (size < minSize || size > maxSize) {
    const range = `a size from ${minSize} to ${maxSize}, not ${size}`;
    throw new CapacityError(
      "SIZE_OUTSIDE_RULES",
      `the rules of ${title} allow ${range}: change them first`,
    );
  }
  return { ...pool, size, requestedAtMs: nowMs, version: nextVersion(pool.version) };
}

/** What can be changed of a node. */
export interface NodeDraft {
  labels: Record<string, string>;
  /** Starts with those that the record keeps. Others may be set, but not removed. */
  annotations: Record<string, string>;
  taints: NodeTaint[];
  unschedulable: boolean;
}

export interface NodeUpdate {
  /** A JSON merge patch that holds only at the version read. Undefined if nothing changes. */
  readonly patch: JsonObject | undefined;
  /** The node afterwards, for a static cluster to `put`. A live one hears from its watch. */
  readonly node: NodeRecord;
}

/** Works out a change to a node, and changes nothing. `change` edits the draft in place. */
export function planNodeUpdate(
  snapshot: Snapshot,
  name: string,
  change: (draft: NodeDraft) => void,
  { version }: { readonly version?: string } = {},
): NodeUpdate {
  const { pods, used, usedByPreemptibles, ...node } = snapshot.node(name);
  const title = `the node ${quoted(name)}`;
  const state = snapshot.stateOf(node);
  if (state.class === "excluded") {
    throw new CapacityError(
      "NODE_EXCLUDED",
      `${title} is excluded from its pool: it is ${state.reason}`,
    );
  }
  checkVersion(title, node.resourceVersion, version);

  const draft: NodeDraft = {
    labels: { ...node.labels },
    annotations: { ...node.annotations },
    taints: node.taints.map((taint) => ({ ...taint })),
    unschedulable: node.unschedulable,
  };
  change(draft);
  const { labels, annotations, taints, unschedulable } = draft;
  const metadata = present({
    labels: present(mergePatch(node.labels, labels)),
    annotations: present(mergePatch(node.annotations, annotations)),
  });
  const spec = present({
    taints: JSON.stringify(taints) === JSON.stringify(node.taints) ? undefined : taints,
    unschedulable: unschedulable === node.unschedulable ? undefined : unschedulable,
  });
  if (!metadata && !spec) return { patch: undefined, node };
  const { resourceVersion } = node;
  return {
    patch: present({
      metadata: present({ resourceVersion: resourceVersion || undefined, ...metadata }),
      spec,
    }),
    node: {
      ...node,
      ...draft,
      annotations: keptAnnotations(annotations),
      resourceVersion: nextVersion(resourceVersion),
    },
  };
}

function checkVersion(title: string, current: string, expected: string | undefined): void {
  if (expected === undefined || expected === current) return;
  const problem = `${title} has changed since version ${quoted(expected)}: read it again`;
  throw new CapacityError("VERSION_CONFLICT", problem);
}

/** For a change that stays in memory. A store or an API server gives its own. */
function nextVersion(version: string): string {
  return version.replace(/\d*$/, (digits) => String(BigInt(digits) + 1n));
}

/** Without its undefined fields, and undefined if that leaves none. */
function present(fields: JsonObject): JsonObject | undefined {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
