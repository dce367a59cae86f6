import type { Intent } from "@paddock/links";
import { LARGEST_COUNT } from "@paddock/runtime/limits";
import { demandOn } from "../domain/demand.ts";
import type { Fleet } from "../domain/fleet.ts";
import type { NodeType } from "../domain/resource.ts";

/** No pin's name starts so, since no node's name holds a colon. */
const PREFIX = "demand:";
/** Renewed by each audit. */
const TTL = { seconds: 60, nanos: 0 };
const AN_INSTANT = { seconds: 0, nanos: 1_000_000 };
const RENEW_AFTER_MS = 10_000;

export interface DemandClaim {
  readonly name: string;
  readonly demand: { pool: string; count: number; wholeNodes: true; ref: string };
  readonly ttl: typeof TTL;
}

/** What the queue asks of each pool, and what capacity was last told of that in this term. */
export class Demands {
  readonly #fleet: Fleet;
  readonly #told = new Map<string, { claim: DemandClaim; atMs: number }>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  /** With those of pools that the config has dropped, which are to be released. */
  names(): string[] {
    return [...Array.from(this.#fleet.nodeTypes.values(), nameOf), ...this.#told.keys()];
  }

  /** `pinning` says that new pins go in the same call. */
  intents(names: ReadonlySet<string>, pinning: boolean): Intent<DemandClaim>[] {
    return [...this.#fleet.nodeTypes.values()]
      .filter((nodeType) => names.has(nameOf(nodeType)))
      .flatMap((nodeType) => this.#intentFor(nodeType, pinning) ?? []);
  }

  noteGranted(claim: DemandClaim): void {
    if (claim.ttl === TTL) this.#told.set(claim.name, { claim, atMs: performance.now() });
  }

  #intentFor(nodeType: NodeType, pinning: boolean): Intent<DemandClaim> | undefined {
    const name = nameOf(nodeType);
    const told = this.#told.get(name);
    const wanted = demandOn(this.#fleet, nodeType);
    if (!wanted) {
      this.#told.delete(name);
      // Released by a call of its own, it would leave its nodes free to go until their pins came.
      return told && pinning
        ? { claim: { ...told.claim, ttl: AN_INSTANT }, settled: false }
        : undefined;
    }
    // One claim that capacity cannot read would fail its whole call.
    const count = Math.min(wanted.count, LARGEST_COUNT);
    const ref = `lease/${wanted.leaseId}`;
    const demand = { pool: nodeType.pool, count, wholeNodes: true, ref } as const;
    const settled =
      told?.claim.demand.count === count &&
      told.claim.demand.ref === ref &&
      performance.now() - told.atMs < RENEW_AFTER_MS;
    return { claim: { name, demand, ttl: TTL }, settled, trace: wanted.trace };
  }
}

function nameOf({ pool }: NodeType): string {
  return PREFIX + pool;
}
