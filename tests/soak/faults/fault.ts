import type { Fleet, ServiceName } from "../../support/fleet/index.ts";
import type { ClockStep } from "../history.ts";

/** The seed's choices for one fault. */
export interface Roll {
  /** Chooses among targets. */
  readonly pick: number;
  /** It strikes all of a service's links to one place, and not one replica's. */
  readonly wide: boolean;
  readonly delayMs: number;
  readonly stepMs: number;
}

export interface Fault {
  readonly kind: string;
  /** How often it is drawn. Those that cost seconds of CPU to heal are rare. */
  readonly weight: number;
  /** False if a short run, which opens with each of the others once, can do without it. */
  readonly opens?: boolean;
  aim(fleet: Fleet, roll: Roll): Blow | Promise<Blow>;
}

export interface Blow {
  readonly target: string;
  /** The processes or links that it needs to itself. It waits for other blows to them to heal. */
  readonly takes: readonly unknown[];
  readonly step?: ClockStep;
  /** Strikes, awaits `meanwhile`, and heals. */
  deal(meanwhile: () => Promise<void>): Promise<unknown>;
}

export function choose<Item>(items: readonly Item[], { pick }: Pick<Roll, "pick">): Item {
  const item = items[pick % items.length];
  if (item === undefined) throw new Error("there is nothing to strike");
  return item;
}

export function replicaName(service: ServiceName, replica: number): string {
  return `${service}-${replica + 1}`;
}
