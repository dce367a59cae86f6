import type { Lease } from "@paddock/api/leasing";
import { hasReason } from "../error.ts";
import type { CallOptions } from "../options.ts";
import type { LeasingConnection } from "./client.ts";

/** What a service that was restored from an earlier backup says of a granted lease. */
export const FORGOTTEN = ["LEASE_NOT_FOUND", "LEASE_NOT_HELD"];

/** Makes a call on a lease. If the service has forgotten the lease, reclaims it and calls again. */
export async function despiteRestore<Result>(
  connection: LeasingConnection,
  { receipt, resources }: Lease,
  options: CallOptions,
  call: (options: CallOptions) => Promise<Result>,
): Promise<Result> {
  try {
    return await call(options);
  } catch (error) {
    if (!hasReason(error, ...FORGOTTEN)) throw error;
    const known = resources.map(({ name, userData }) => ({ name, userData }));
    await connection.methods
      .reclaimLease({ receipt, resources: known }, options)
      .catch((refusal: unknown) => {
        // The receipt means nothing to this store, which so was never restored.
        throw hasReason(refusal, "INVALID_FIELD") ? error : refusal;
      });
    return call(options);
  }
}
