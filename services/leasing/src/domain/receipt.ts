import type { Fleet } from "./fleet.ts";
import { type HeldLease, type Request, requestOf } from "./lease.ts";
import type { Pin } from "./resource.ts";

/** All that it takes to make a grant again. Its holder keeps it, sealed, in case of a restore. */
export interface Receipt {
  readonly request: Request;
  readonly token: number;
  readonly grantedAtMs: number;
  readonly items: readonly Item[];
}

export interface Item {
  readonly name: string;
  readonly type: string;
  /** Under its old name, so that capacity keeps the node's taint. */
  readonly pin?: Omit<Pin, "made">;
  /** What went into a dynamic resource. */
  readonly parts?: readonly Item[];
}

export function receiptOf(fleet: Fleet, lease: HeldLease): Receipt {
  const request = { ...requestOf(lease), requestKey: undefined };
  const { token, grantedAtMs } = lease;
  return { request, token, grantedAtMs, items: itemsOf(fleet, lease) };
}

function itemsOf(fleet: Fleet, { resources }: HeldLease): Item[] {
  return resources.map(({ name, type }) => {
    const pin = fleet.resources.get(name)?.holder?.pin;
    const needs = fleet.needsOf(name);
    return {
      name,
      type,
      pin: pin && { name: pin.name, exclusive: pin.exclusive },
      parts: needs?.phase === "held" ? itemsOf(fleet, needs) : undefined,
    };
  });
}
