import { LeasingEvent, type LeasingServiceImplementation } from "@paddock/api/leasing";
import type { ConfigFile } from "@paddock/documents";
import { watchEvents } from "@paddock/events";
import { notLinked } from "@paddock/links";
import { ApiError, type Call, type Runtime } from "@paddock/runtime";
import type { FleetConfig } from "../domain/config.ts";
import type { Neighbours } from "../links/start.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { Acquisitions } from "./acquire.ts";
import { claimHandlers } from "./claim-handlers.ts";
import { historyHandlers } from "./history-handlers.ts";
import { LeaseFeed } from "./lease-feed.ts";
import { leaseHandlers } from "./lease-handlers.ts";
import { migrationHandlers } from "./migration-handlers.ts";
import { resourceHandlers } from "./resource-handlers.ts";
import { typeHandlers } from "./type-handlers.ts";

/** What keeps or gives back what is held, which overload does not shed. */
export const ESSENTIAL_METHODS = [
  "renewLease",
  "reclaimLease",
  "updateLease",
  "releaseLease",
  "releaseClaims",
  "checkToken",
] as const;

export function leasingHandlers(
  runtime: Runtime,
  store: LeasingStore,
  config: ConfigFile<FleetConfig>,
  neighbours: Neighbours,
): LeasingServiceImplementation<Call> {
  const feed = new LeaseFeed(store, runtime.clock);
  const backends = { store, config, feed, clock: runtime.clock };
  const acquisitions = new Acquisitions(runtime, store, feed);
  runtime.run("queue positions", (signal) => feed.refreshPositions(signal));
  return {
    acquireLease(request, call) {
      if (request.namespace === "" || neighbours.quota) return acquisitions.acquire(request, call);
      const { message } = notLinked("quota");
      throw new ApiError("FAILED_PRECONDITION", "QUOTA_NOT_LINKED", `namespace: ${message}`);
    },
    ...leaseHandlers(backends),
    ...claimHandlers(backends),
    ...historyHandlers(backends),
    ...resourceHandlers(backends),
    ...typeHandlers(backends),
    ...migrationHandlers(backends),
    watch: ({ cursor }, { signal }) =>
      watchEvents(store.core, cursor, (json) => LeasingEvent.fromJSON(json), signal),
  };
}
