import type { GraphServiceImplementation } from "@paddock/api/graph";
import type { Call } from "@paddock/runtime";
import type { Backends } from "./calls.ts";
import { planHandlers } from "./plan-handlers.ts";
import { runHandlers } from "./run-handlers.ts";
import { setHandlers } from "./set-handlers.ts";
import { submitHandlers } from "./submit-handlers.ts";
import { vertexHandlers } from "./vertex-handlers.ts";
import { watchHandler } from "./watch.ts";

export function graphHandlers(backends: Backends): GraphServiceImplementation<Call> {
  return {
    ...submitHandlers(backends),
    ...planHandlers(backends),
    ...runHandlers(backends),
    ...setHandlers(backends),
    ...vertexHandlers(backends),
    ...watchHandler(backends),
  };
}
