import type { Caller } from "@paddock/api/common";
import { ANONYMOUS_CALLER, LOCAL_CALLER } from "../caller.ts";
import type { GroupPermission } from "./authority.ts";
import { permissionDenied } from "./refusals.ts";

/** In the terms of Kubernetes RBAC. */
export interface Permission {
  /** Names the API group, `<service>.paddock.dev`, or `paddock.dev` if empty. By default, the one called. */
  readonly service?: string;
  readonly resource: string;
  readonly verb: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** A caller, and what it may do. Both checks reject with UNAVAILABLE if nobody can say. */
export interface Principal {
  readonly caller: Caller;
  readonly may: (permission: Permission) => Promise<boolean>;
  /** Rejects with PERMISSION_DENIED, naming what is missing. */
  readonly require: (permission: Permission) => Promise<void>;
}

export const LOCAL_PRINCIPAL: Principal = {
  caller: LOCAL_CALLER,
  may: async () => true,
  require: async () => {},
};

/** The runtime cannot tell a route's own permission from any other, so `require` lets it pass. */
export const ANONYMOUS_ON_HTTP: Principal = {
  caller: ANONYMOUS_CALLER,
  may: async () => false,
  require: async () => {},
};

/** It has no permission beyond that of the RPC, which is not asked for. */
export function anonymousOnGrpc(service: string): Principal {
  return {
    ...ANONYMOUS_ON_HTTP,
    require: (permission) =>
      Promise.reject(permissionDenied(ANONYMOUS_CALLER.name, inGroup(service, permission))),
  };
}

export function inGroup(called: string, permission: Permission): GroupPermission {
  const { service = called, ...rest } = permission;
  return { ...rest, group: service === "" ? "paddock.dev" : `${service}.paddock.dev` };
}
