import type { Caller } from "@paddock/api/common";
import { LOCAL_CALLER } from "../caller.ts";

/** In the terms of Kubernetes RBAC. */
export interface Permission {
  /** Names the API group, `<service>.paddock.dev`. By default, the service that was called. */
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
