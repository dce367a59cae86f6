import type { Caller } from "@paddock/api/common";
import type { Runtime } from "../service.ts";
import type { Environment, FlagValues } from "../settings.ts";
import type { Permission } from "./principal.ts";

export interface GroupPermission extends Omit<Permission, "service"> {
  /** The API group, such as `leasing.paddock.dev`. */
  readonly group: string;
}

/** Knows users and what each may do. It rejects with an ApiError when it cannot tell. */
export interface Authority {
  /** Whether its token file is bad, so that an older content is in use. */
  readonly failing: boolean;
  /** Undefined for a token that it does not accept. */
  identify(token: string): Promise<Caller | undefined>;
  allows(caller: Caller, permission: GroupPermission): Promise<boolean>;
}

export interface AuthorityContext extends Pick<
  Runtime,
  "settings" | "clock" | "log" | "run" | "onStop"
> {
  readonly flags: FlagValues;
  readonly env: Environment;
}

/** Passed in, since what it needs (YAML, Kubernetes) is built on this library. */
export type OpenAuthority = (context: AuthorityContext) => Promise<Authority>;
