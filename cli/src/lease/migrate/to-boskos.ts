import { durationToMs } from "@paddock/api/common";
import type { DynamicType, Resource } from "@paddock/api/leasing";
import { timestamp } from "@paddock/words";
import { API_VERSION, type Fleet, LIFE_CYCLE_KIND, RESOURCE_KIND } from "./fleet.ts";

/** A List for `kubectl apply`. What is unset is undefined, since the CRDs allow no null. */
export function toBoskos({ resources, dynamicTypes }: Fleet, namespace?: string) {
  const head = (kind: string, name: string) => ({
    apiVersion: API_VERSION,
    kind,
    metadata: { name, namespace },
  });
  return {
    apiVersion: "v1",
    items: [
      ...dynamicTypes.map((type) => ({ ...head(LIFE_CYCLE_KIND, type.name), spec: specOf(type) })),
      ...resources.map((resource) => ({
        ...head(RESOURCE_KIND, resource.name),
        spec: { type: resource.type },
        status: statusOf(resource),
      })),
    ],
    // Last, as kubectl writes it: a file that is cut short then has no kind, and is refused.
    kind: "List",
  };
}

function specOf(type: DynamicType) {
  return {
    state: type.initialState,
    "min-count": type.minCount,
    "max-count": type.maxCount,
    lifespan: type.lifespan && durationToMs(type.lifespan) * 1e6,
    config: { type: type.configType, content: type.configContent },
    needs: unlessEmpty(type.needs),
  };
}

function statusOf(resource: Resource) {
  return {
    state: resource.state,
    owner: resource.owner,
    lastUpdate: timestamp(resource.updateTime),
    expirationDate: timestamp(resource.expireTime),
    userData: unlessEmpty(resource.userData),
  };
}

function unlessEmpty<Map extends object>(map: Map): Map | undefined {
  return Object.keys(map).length === 0 ? undefined : map;
}
