import { matchesSelector } from "@paddock/resources";
import { DEFAULT_POOL, POOL_LABELS } from "./names.ts";
import type { Pool } from "./pool.ts";
import type { Labels } from "./records.ts";

/**
 * The one pool of a node with these labels: the first of `pools` that selects it, else the one that
 * a platform's label names, else `default`.
 */
export function poolNameOf(labels: Labels, pools: readonly Pool[] = []): string {
  for (const { name, selector } of pools) {
    if (selector && matchesSelector(selector, labels)) return name;
  }
  for (const key of POOL_LABELS) {
    const name = labels[key];
    // A pool with a selector holds only what it selects, whatever a label says.
    if (name && !pools.some((pool) => pool.selector && pool.name === name)) return name;
  }
  return DEFAULT_POOL;
}
