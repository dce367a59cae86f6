import type * as api from "@paddock/api/capacity";
import type { NodeRecord } from "@paddock/capacity-model";
import { type Holds, poolMessage, type View } from "@paddock/capacity-model/answers";
import type { Cause } from "@paddock/runtime/cause";
import type { PoolEntry, Problem } from "../domain/catalog.ts";
import type { Picture } from "../domain/picture.ts";
import { pairKey, refOfClaim, type Registry } from "../domain/registry.ts";
import type { Claim, SizeChange, Origin } from "../domain/rows.ts";
import { blockerOf } from "../domain/scaling.ts";

export const ORIGINS: Readonly<Record<Origin, api.Origin>> = {
  nodes: "ORIGIN_NODES",
  api: "ORIGIN_API",
  config: "ORIGIN_CONFIG",
  titus: "ORIGIN_TITUS",
};

/** What the shared answers need of a picture. */
export function viewOf(picture: Picture, cursor: string, problems: readonly Problem[]): View {
  const { snapshot, catalog, registry, surroundings } = picture;
  return {
    snapshot,
    cursor,
    staleness: surroundings.staleness,
    problems: [...problems, ...catalog.problems],
    originOf(definition) {
      const { name } = definition;
      const found =
        "pool" in definition
          ? catalog.groups.get(pairKey(definition.pool, name))?.[0]
          : ("shape" in definition ? catalog.pools : catalog.machineTypes).get(name);
      return ORIGINS[found?.origin ?? "nodes"];
    },
    holdsOn: (node) => holdsOn(registry, node),
    sizing: () => picture.sizing,
    blockerOf: (sizing) => blockerOf(picture, sizing),
  };
}

export function holdsOn(registry: Registry, node: NodeRecord): Holds {
  const pins = registry.pinsOn(node).filter(({ granted }) => granted);
  const pin = pins.find((each) => each.pin?.holder) ?? pins[0];
  const draining = registry.grantedDrainOf(node.name) !== undefined;
  return { pinnedFor: pin ? refOfClaim(pin) : "", draining };
}

export function entryMessage({ pool, origin }: PoolEntry): api.Pool {
  return poolMessage(pool, ORIGINS[origin]);
}

export function resizeMessage(change: SizeChange): api.Resize {
  const { from, to, shapesPerUnit, reason, message, nodes, cause } = change;
  return {
    fromSize: from === undefined ? undefined : from * shapesPerUnit,
    toSize: to * shapesPerUnit,
    reason,
    message,
    nodes: nodes.map(({ name }) => name),
    caller: callerMessage(cause),
  };
}

export function claimMessage(claim: Claim): api.Claim {
  const { owner, name, demand, pin, drain, createdAtMs, expiresAtMs } = claim;
  return {
    owner,
    name,
    demand: demand && {
      ...demand,
      resources: demand.resources ?? {},
      wholeNodes: !demand.resources,
    },
    pin,
    drain: drain && { node: drain.node, allowPending: drain.allowPending, ref: drain.ref },
    createTime: new Date(createdAtMs),
    expireTime: expiresAtMs === undefined ? undefined : new Date(expiresAtMs),
    caller: callerMessage(claim.cause),
  };
}

export function callerMessage({ caller }: Cause): api.Claim["caller"] {
  return { name: caller.name, groups: [...caller.groups] };
}
