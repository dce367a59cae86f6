import { QuotaEvent, type QuotaServiceImplementation } from "@paddock/api/quota";
import { watchEvents } from "@paddock/events";
import type { Call } from "@paddock/runtime";
import type { Backends } from "./calls.ts";
import { checkHandler } from "./check-handler.ts";
import { claimHandlers } from "./claim-handlers.ts";
import { readHandlers } from "./read-handlers.ts";
import { writeHandlers } from "./write-handlers.ts";

export function quotaHandlers(backends: Backends): QuotaServiceImplementation<Call> {
  return {
    ...readHandlers(backends),
    ...checkHandler(backends),
    ...writeHandlers(backends),
    ...claimHandlers(backends),
    watch: ({ cursor }, { signal }) =>
      watchEvents(backends.store.core, cursor, (json) => QuotaEvent.fromJSON(json), signal),
  };
}
