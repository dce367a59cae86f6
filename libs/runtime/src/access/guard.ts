import type { IncomingMessage } from "node:http";
import type { Meter } from "@opentelemetry/api";
import type { ProcessSettings } from "../settings.ts";
import type { Clock } from "../time.ts";
import { credentialsOf } from "./credentials.ts";
import { Door } from "./door.ts";
import { Gatekeeper } from "./gatekeeper.ts";
import { reportAccess } from "./metrics.ts";
import { isAllLocal, policyFor } from "./policy.ts";
import { ANONYMOUS_ON_HTTP, LOCAL_PRINCIPAL, type Principal } from "./principal.ts";
import { noCredentials } from "./refusals.ts";
import { type ServingPair, TlsFiles } from "./tls-files.ts";
import { Visit } from "./visit.ts";

/** A process's access control: the door of each listener, and what the doors share. */
export class Guard {
  /** Whether every caller is `local`. */
  readonly allLocal: boolean;
  readonly tls: TlsFiles;
  readonly keeper: Gatekeeper;
  readonly doors = new Map<string, Door>();
  readonly ownPairs = new Map<string, ServingPair>();
  readonly #settings: ProcessSettings;
  readonly #doorsByPort = new Map<number | undefined, Door>();

  constructor(settings: ProcessSettings, clock: Clock) {
    this.#settings = settings;
    this.allLocal = isAllLocal(settings);
    this.tls = new TlsFiles(settings);
    this.keeper = new Gatekeeper(this.tls, clock);
  }

  addDoor(name: string, port: number): Door {
    const { maxCalls: calls, maxStreams: streams, maxRequestMib } = this.#settings;
    const limits = { calls, streams, bytes: maxRequestMib * 2 ** 20 };
    const door = new Door(name, policyFor(this.#settings, name), limits);
    this.doors.set(name, door);
    this.#doorsByPort.set(port, door);
    return door;
  }

  /** Who sent an HTTP request. Its permissions are by default in this service's group. */
  async identify(service: string, { headers, socket }: IncomingMessage): Promise<Principal> {
    if (this.allLocal) return LOCAL_PRINCIPAL;
    const door = this.#doorsByPort.get(socket.localPort);
    // The connection has closed.
    if (!door) throw noCredentials();
    if (door.policy.callers === "anonymous") return ANONYMOUS_ON_HTTP;
    try {
      const caller = await this.keeper.identify(credentialsOf(headers.authorization, socket));
      return new Visit(this.keeper, door, service, caller);
    } catch (error) {
      door.count(error);
      throw error;
    }
  }

  tokenFor({ headers, socket }: IncomingMessage): string | undefined {
    const shown = credentialsOf(headers.authorization, socket);
    return typeof shown === "object" ? this.keeper.standInFor(shown, socket) : shown;
  }

  report(meter: Meter): void {
    reportAccess(meter, this);
  }
}
