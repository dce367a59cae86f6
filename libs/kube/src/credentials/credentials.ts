import { createSecureContext } from "node:tls";
import { messageOf } from "@paddock/runtime/errors";
import type { Clock } from "@paddock/runtime/time";
import { KubeError } from "../errors.ts";

export interface Credential {
  /** The whole header. */
  readonly authorization?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** After this it is of no use, and requests wait for the next. */
  readonly expiresAtMs?: number | undefined;
  /** For one from files: how long until they are read again. It stays in use meanwhile. */
  readonly rereadAfterMs?: number | undefined;
}

export type CredentialSource = (signal: AbortSignal) => Promise<Credential>;

const RENEW_AHEAD_MS = 60_000;
// Neither a skewed clock nor a server that refuses everyone may run a plugin for every request.
const SHORTEST_USE_MS = 10_000;
const FAILURE_MEMORY_MS = 1000;

interface Held {
  readonly credential: Credential;
  readonly untilMs: number;
  renewAtMs: number;
}

/** Holds a source's latest credential, and renews it in the background before it expires. */
export class Credentials {
  readonly #source: CredentialSource;
  readonly #clock: Clock;
  readonly #closed: AbortSignal;
  #held: Held | undefined;
  #loading: Promise<Credential> | undefined;
  #failure: { error: KubeError; untilMs: number } | undefined;
  #replaceableAtMs = 0;

  constructor(source: CredentialSource, clock: Clock, closed: AbortSignal) {
    this.#source = source;
    this.#clock = clock;
    this.#closed = closed;
  }

  /** Undefined when the caller has to wait for {@link load}. */
  current(): Credential | undefined {
    const held = this.#held;
    const nowMs = this.#clock.now();
    if (!held || nowMs >= held.untilMs) return undefined;
    if (nowMs >= held.renewAtMs) {
      held.renewAtMs = nowMs + SHORTEST_USE_MS;
      // What we hold still works. If the failure lasts, it is reported once that no longer does.
      this.load().catch(() => {});
    }
    return held.credential;
  }

  load(): Promise<Credential> {
    const failure = this.#failure;
    if (failure && this.#clock.now() < failure.untilMs) return Promise.reject(failure.error);
    return (this.#loading ??= this.#ask().finally(() => (this.#loading = undefined)));
  }

  /** After a 401: resolves to whether there is now a different credential to try. */
  async replace(refused: Credential): Promise<boolean> {
    const nowMs = this.#clock.now();
    const isFromFile = refused.rereadAfterMs !== undefined;
    if (this.#held?.credential === refused && (isFromFile || nowMs >= this.#replaceableAtMs)) {
      this.#replaceableAtMs = nowMs + SHORTEST_USE_MS;
      await this.load();
    }
    const next = (await this.#loading) ?? this.#held?.credential;
    return next?.authorization !== refused.authorization || next?.cert !== refused.cert;
  }

  async #ask(): Promise<Credential> {
    try {
      const credential = checked(await this.#source(this.#closed));
      const { expiresAtMs = Infinity, rereadAfterMs = Infinity } = credential;
      const nowMs = this.#clock.now();
      const soonestMs = nowMs + SHORTEST_USE_MS;
      const renewAtMs = Math.min(nowMs + rereadAfterMs, expiresAtMs - RENEW_AHEAD_MS);
      this.#held = {
        credential,
        untilMs: Math.max(soonestMs, expiresAtMs),
        renewAtMs: Math.max(soonestMs, renewAtMs),
      };
      return credential;
    } catch (cause) {
      const message = `cannot get credentials for the cluster: ${messageOf(cause)}`;
      const error = new KubeError("NoCredentials", message, { transient: true });
      this.#failure = { error, untilMs: this.#clock.now() + FAILURE_MEMORY_MS };
      throw error;
    }
  }
}

/** Throws if the credential could not be sent, without repeating any of it. */
export function checked(credential: Credential): Credential {
  const { authorization = "", cert, key } = credential;
  if (/[^ -~]/.test(authorization)) throw new Error("the token holds a character that none may");
  if (Boolean(cert) !== Boolean(key)) throw new Error("a client certificate goes with a key");
  try {
    if (cert) createSecureContext({ cert, key });
  } catch (error) {
    throw new Error(`the client certificate or its key is unusable: ${messageOf(error)}`);
  }
  return credential;
}
