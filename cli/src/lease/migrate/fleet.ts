import type { DynamicType, Resource } from "@paddock/api/leasing";

/** The state that moves between Boskos and Paddock. */
export interface Fleet {
  readonly resources: Resource[];
  readonly dynamicTypes: DynamicType[];
}

export const API_VERSION = "boskos.k8s.io/v1";
export const RESOURCE_KIND = "ResourceObject";
export const LIFE_CYCLE_KIND = "DRLCObject";
