import type { CapacityServiceDefinition, FitRequest, FitResponse } from "@paddock/api/capacity";
import type { CallOptions } from "../options.ts";
import type { Connection } from "../rpc/connection.ts";
import type { DeepPartial, Methods } from "../rpc/methods.ts";

/** A question for `fit`. Its pod or workload may be given as a value or as JSON. */
export interface FitQuery extends DeepPartial<FitRequest> {
  manifest?: object;
}

/** Every RPC of the capacity service. */
export interface CapacityClient extends Omit<Methods<CapacityServiceDefinition>, "fit"> {
  /** Says how many more copies of a pod, or of a workload's template, fit. */
  readonly fit: (request?: FitQuery, options?: CallOptions) => Promise<FitResponse>;
}

export function capacityClient({ methods }: Connection<CapacityServiceDefinition>): CapacityClient {
  return {
    ...methods,
    fit({ manifest, ...request } = {}, options) {
      const manifestJson = manifest ? JSON.stringify(manifest) : request.manifestJson;
      return methods.fit({ ...request, manifestJson }, options);
    },
  };
}
