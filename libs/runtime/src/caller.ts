import type { Caller } from "@paddock/api/common";
import type { Call } from "./service.ts";
import { type TraceHeaders, traceHeaders } from "./trace.ts";

/** Whoever calls without authentication, over any protocol. */
export const LOCAL_CALLER: Caller = { name: "local", groups: [] };

/** Who made a call and in which trace, as it is stored with what the call causes. */
export function causeOf({ caller, trace }: Pick<Call, "caller" | "trace">): {
  caller: Caller;
  trace: TraceHeaders;
} {
  return { caller, trace: traceHeaders(trace) };
}
