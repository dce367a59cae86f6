import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import type { Caller } from "@paddock/api/common";
import { isReservedName } from "../caller.ts";
import type { Clock } from "../time.ts";
import type { Authority, GroupPermission } from "./authority.ts";
import { type Credentials, digestOf } from "./credentials.ts";
import type { Peer } from "./peer.ts";
import { badCredentials, noCredentials } from "./refusals.ts";
import type { TlsFiles } from "./tls-files.ts";

/** Turns credentials into callers, and asks the authority what those may do. */
export class Gatekeeper {
  /** Only a process whose callers are all `local` has none. */
  authority: Authority | undefined;
  readonly clock: Clock;
  readonly #tls: TlsFiles;
  /** By digest. These tokens count only on calls from within the process. */
  readonly #ownTokens = new Map<string, Caller>();
  readonly #standIns = new Map<string, Peer>();
  readonly #standInOf = new WeakMap<Peer, string>();

  constructor(tls: TlsFiles, clock: Clock) {
    this.#tls = tls;
    this.clock = clock;
  }

  ownTokenFor(service: string): string {
    const token = newToken();
    this.#ownTokens.set(digestOf(token), { name: `paddock:${service}`, groups: [] });
    return token;
  }

  /** A token that stands for a client certificate while its connection is open. */
  standInFor(peer: Peer, socket: Socket): string {
    const known = this.#standInOf.get(peer);
    if (known) return known;
    const token = newToken();
    if (socket.destroyed) return token;
    this.#standInOf.set(peer, token);
    this.#standIns.set(digestOf(token), peer);
    socket.once("close", () => this.#standIns.delete(digestOf(token)));
    return token;
  }

  /** The service whose own token this is. */
  ownerOf(credentials: Credentials): Caller | undefined {
    return typeof credentials === "string" ? this.#ownTokens.get(digestOf(credentials)) : undefined;
  }

  /** The certificate that a token stands for, or else the credentials as they are. */
  behind(credentials: Credentials): Credentials {
    const mayStandIn = typeof credentials === "string" && this.#standIns.size > 0;
    return (mayStandIn && this.#standIns.get(digestOf(credentials))) || credentials;
  }

  async identify(credentials: Credentials): Promise<Caller> {
    if (credentials === undefined) throw noCredentials();
    const caller =
      typeof credentials === "string"
        ? await this.authority?.identify(credentials)
        : credentials.identify(this.#tls.authorities, this.clock.now());
    if (!caller) throw badCredentials("the token is unknown, expired, or meant for another server");
    if (isReservedName(caller.name)) throw badCredentials(`the name ${caller.name} is reserved`);
    return caller;
  }

  async allows(caller: Caller, permission: GroupPermission): Promise<boolean> {
    return (await this.authority?.allows(caller, permission)) ?? false;
  }
}

function newToken(): string {
  return randomBytes(32).toString("base64url");
}
