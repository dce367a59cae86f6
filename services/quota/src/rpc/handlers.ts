import { QuotaEvent, type QuotaServiceImplementation } from "@paddock/api/quota";
import { watchEvents } from "@paddock/events";
import type { Call } from "@paddock/runtime";
import type { Parts } from "./calls.ts";
import { checkHandler } from "./check-handler.ts";
import { claimHandlers } from "./claim-handlers.ts";
import { readHandlers } from "./read-handlers.ts";
import { writeHandlers } from "./write-handlers.ts";

export function quotaHandlers(parts: Parts): QuotaServiceImplementation<Call> {
  return {
    ...readHandlers(parts),
    ...checkHandler(parts),
    ...writeHandlers(parts),
    ...claimHandlers(parts),
    watch: ({ cursor }, { signal }) =>
      watchEvents(parts.store.core, cursor, (json) => QuotaEvent.fromJSON(json), signal),
  };
}
