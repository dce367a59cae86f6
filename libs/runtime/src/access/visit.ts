import type { Caller } from "@paddock/api/common";
import { ApiError } from "../errors.ts";
import type { GroupPermission } from "./authority.ts";
import type { Credentials } from "./credentials.ts";
import type { Door } from "./door.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import { inGroup, type Permission, type Principal } from "./principal.ts";
import { CREDENTIALS_EXPIRED, credentialsExpired, permissionDenied } from "./refusals.ts";

/** The most between two checks of a stream. The least is half, which spreads the checks out. */
const RECHECK_MS = 60_000;
/** A stream outlasts an outage of the authority for this long. */
const UNCHECKED_MS = 300_000;
const MOST_REMEMBERED = 32;

/** An identified caller, for the length of one call. */
export class Visit implements Principal {
  readonly caller: Caller;
  readonly #keeper: Gatekeeper;
  readonly #door: Door;
  readonly #service: string;
  /** What the call has been allowed so far, and so must stay allowed. */
  readonly #granted: GroupPermission[] = [];

  constructor(keeper: Gatekeeper, door: Door, service: string, caller: Caller) {
    this.caller = caller;
    this.#keeper = keeper;
    this.#door = door;
    this.#service = service;
  }

  readonly may = async (permission: Permission): Promise<boolean> => {
    const asked = inGroup(this.#service, permission);
    try {
      const allowed = await this.#keeper.allows(this.caller, asked);
      if (allowed) this.#remember(asked);
      return allowed;
    } catch (error) {
      this.#door.count(error);
      throw error;
    }
  };

  readonly require = async (permission: Permission): Promise<void> => {
    if (await this.may(permission)) return;
    const refusal = permissionDenied(this.caller.name, inGroup(this.#service, permission));
    this.#door.count(refusal);
    throw refusal;
  };

  /** Calls `end` if the credentials, or a permission that was used, are withdrawn. Gives the way to stop. */
  watch(credentials: Credentials, end: (reason: ApiError) => void): () => void {
    const { clock } = this.#keeper;
    let checkedAtMs = clock.now();
    let cancel: (() => void) | undefined;
    const later = (): void => {
      cancel = clock.after((RECHECK_MS * (1 + Math.random())) / 2, () => void check());
    };
    const check = async (): Promise<void> => {
      try {
        const refusal = await this.#refusal(credentials);
        if (refusal) return end(refusal);
        checkedAtMs = clock.now();
      } catch {
        if (clock.now() - checkedAtMs >= UNCHECKED_MS) return end(credentialsExpired());
      }
      if (cancel) later();
    };
    later();
    return () => {
      cancel?.();
      cancel = undefined;
    };
  }

  /** Rejects if the authority cannot tell. */
  async #refusal(credentials: Credentials): Promise<ApiError | undefined> {
    let caller: Caller;
    try {
      caller = await this.#keeper.identify(credentials);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status !== "UNAUTHENTICATED" && error.reason !== CREDENTIALS_EXPIRED) throw error;
      return credentialsExpired();
    }
    if (caller.name !== this.caller.name) return credentialsExpired();
    for (const permission of this.#granted) {
      if (await this.#keeper.allows(caller, permission)) continue;
      return permissionDenied(caller.name, permission);
    }
    return undefined;
  }

  #remember(permission: GroupPermission): void {
    const { group, resource, verb, namespace, name } = permission;
    const isKnown = this.#granted.some(
      (known) =>
        known.verb === verb &&
        known.resource === resource &&
        known.group === group &&
        known.namespace === namespace &&
        known.name === name,
    );
    if (!isKnown && this.#granted.length < MOST_REMEMBERED) this.#granted.push(permission);
  }
}
