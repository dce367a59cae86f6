import { GraphEvent, type GraphServiceImplementation } from "@paddock/api/graph";
import { watchEvents } from "@paddock/events";
import type { Call } from "@paddock/runtime";
import type { Backends } from "./calls.ts";
import { planHandlers } from "./plan-handlers.ts";
import { runHandlers } from "./run-handlers.ts";
import { setHandlers } from "./set-handlers.ts";
import { submitHandlers } from "./submit-handlers.ts";

export function graphHandlers(backends: Backends): GraphServiceImplementation<Call> {
  return {
    ...submitHandlers(backends),
    ...planHandlers(backends),
    ...runHandlers(backends),
    ...setHandlers(backends),
    watch: ({ cursor }, { signal }) =>
      watchEvents(backends.store.store, cursor, (json) => GraphEvent.fromJSON(json), signal),
  };
}
