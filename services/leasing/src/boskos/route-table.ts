import type { Permission } from "@paddock/runtime";

/** Boskos' six routes, each with the permission of the RPC that does the same. */
export const BOSKOS_ROUTES = {
  "/acquire": { method: "POST", permission: { resource: "leases", verb: "create" } },
  "/acquirebystate": { method: "POST", permission: { resource: "leases", verb: "create" } },
  "/release": { method: "POST", permission: { resource: "leases", verb: "release" } },
  "/update": { method: "POST", permission: { resource: "leases", verb: "update" } },
  "/reset": { method: "POST", permission: { resource: "resources", verb: "reset" } },
  "/metric": { method: "GET", permission: { resource: "types", verb: "get" } },
} as const satisfies Record<string, { method: "GET" | "POST"; permission: Permission }>;

export type BoskosPath = keyof typeof BOSKOS_ROUTES;

export function isBoskosPath(path: string): path is BoskosPath {
  return Object.hasOwn(BOSKOS_ROUTES, path);
}
