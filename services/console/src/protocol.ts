// What the page and the gateway say to each other. Both import this file.
import { CapacityServiceDefinition } from "@paddock/api/capacity";
import { GraphServiceDefinition } from "@paddock/api/graph";
import { LeasingServiceDefinition } from "@paddock/api/leasing";
import { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import { QuotaServiceDefinition } from "@paddock/api/quota";

export const DEFINITIONS = {
  leasing: LeasingServiceDefinition,
  maintenance: MaintenanceServiceDefinition,
  capacity: CapacityServiceDefinition,
  graph: GraphServiceDefinition,
  quota: QuotaServiceDefinition,
};

export type ServiceName = keyof typeof DEFINITIONS;
export const SERVICE_NAMES = Object.keys(DEFINITIONS) as readonly ServiceName[];

/** The part of a generated method that turns its messages into proto-JSON and back. */
export interface JsonMethod {
  readonly name: string;
  readonly requestType: JsonType;
  readonly responseType: JsonType;
  readonly responseStream: boolean;
}

interface JsonType {
  create(fields?: object): object;
  fromJSON(json: unknown): object;
  toJSON(message: object): unknown;
}

/** By their keys in the SDK, such as `getLease`. */
export function methodsOf(service: ServiceName): [string, JsonMethod][] {
  return Object.entries<JsonMethod>(DEFINITIONS[service].methods);
}

export interface Failure {
  /** A gRPC status, such as `NOT_FOUND`. */
  readonly code: string;
  readonly reason: string;
  readonly message: string;
}

/** An answer is lines of JSON: a line for each result, and a last one if it fails. */
export type Line = { readonly result: unknown } | { readonly error: Failure };

export interface Session {
  /** Absent until the user has signed in. */
  readonly caller?: { readonly name: string; readonly groups: readonly string[] };
  /** Why the token that was sent is of no use. */
  readonly refusal?: string;
  readonly traces?: TraceSource;
}

/** The gateway has the spans, or `{traceId}` in the template makes a link to them. */
export type TraceSource = { readonly kind: "spans" } | { readonly kind: "link"; template: string };

/** `absent`: nothing serves it. `denied`: the user may not watch it. */
export type ServiceState = "live" | "down" | "absent" | "denied";

/** The live stream is never silent for longer than this. */
export const HEARTBEAT_MS = 10_000;

export type LiveMessage =
  | { kind: "state"; service: ServiceName; state: ServiceState; message: string }
  | { kind: "event"; service: ServiceName; response: unknown }
  | { kind: "heartbeat" };
