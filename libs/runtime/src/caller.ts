import type { Caller } from "@paddock/api/common";
import type { Call } from "./service.ts";
import { type TraceHeaders, traceHeaders } from "./trace.ts";

/** Whoever calls a process that authenticates nobody and listens on loopback. It may do anything. */
export const LOCAL_CALLER: Caller = { name: "local", groups: [] };

/** Whoever calls an `--insecure` listener of any other process. */
export const ANONYMOUS_CALLER: Caller = { name: "anonymous", groups: [] };

export function isLocal({ name }: Pick<Caller, "name">): boolean {
  return name === LOCAL_CALLER.name;
}

export function isAnonymous({ name }: Pick<Caller, "name">): boolean {
  return name === ANONYMOUS_CALLER.name;
}

/** Whether it gave credentials. */
export function isAuthenticated(caller: Pick<Caller, "name">): boolean {
  return !isLocal(caller) && !isAnonymous(caller);
}

/** The service of this same process that a caller is, if it is one: it came with an `ownToken`. */
export function serviceOf({ name }: Pick<Caller, "name">): string | undefined {
  return name.startsWith("paddock:") ? name.slice("paddock:".length) : undefined;
}

/** No credential may claim such a name. */
export function isReservedName(name: string): boolean {
  return /^(local|anonymous|paddock(:.*)?)$/s.test(name);
}

/** Who made a call and in which trace, as it is stored with what the call causes. */
export function causeOf({ caller, trace }: Pick<Call, "caller" | "trace">): {
  caller: Caller;
  trace: TraceHeaders;
} {
  return { caller, trace: traceHeaders(trace) };
}
