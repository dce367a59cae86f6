import type { PodRecord, PodTemplate } from "../records.ts";
import type { Supply } from "./supply.ts";
import type { NeedKind, Unmet } from "./types.ts";

/** What one kind of need came to in one pool. */
export interface Entry {
  /** Pods, pieces, nodes or shapes, met or not. */
  wanted: number;
  addedNodes: number;
}

/** What sizing has asked of one pool. */
export class Account {
  readonly supply: Supply;
  readonly entries = new Map<NeedKind, Entry>();
  readonly unmet: Unmet[] = [];
  /** The pending pods that found room here. */
  readonly arriving: PodRecord[] = [];
  /** Every pod that the answer depends on. */
  readonly pods: PodTemplate[] = [];
  /** How many pending pods that could use the pool do not grow it, by why not. */
  readonly ignored = new Map<string, number>();

  constructor(supply: Supply) {
    this.supply = supply;
  }

  entry(kind: NeedKind): Entry {
    const entry = this.entries.get(kind) ?? { wanted: 0, addedNodes: 0 };
    this.entries.set(kind, entry);
    return entry;
  }

  /** Whether a larger `maxSize` would meet more. */
  get capped(): boolean {
    return this.unmet.some(({ obstacle }) => !obstacle);
  }
}
