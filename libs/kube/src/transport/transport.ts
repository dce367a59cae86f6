import { backoffMs, type Clock } from "@paddock/runtime/time";
import { traceHeaders } from "@paddock/runtime/trace";
import { pause, unlessAborted } from "../abort.ts";
import type { Cluster } from "../config/cluster.ts";
import { type Credential, Credentials } from "../credentials/credentials.ts";
import { badReply, isKubeError, KubeError, parseJson, replyError } from "../errors.ts";
import { isRecord } from "../objects.ts";
import type { Body, CallOptions } from "../options.ts";
import { exchange, type Reply, StaleConnection, type Stream } from "./exchange.ts";
import { type Headers, warningsIn } from "./headers.ts";
import { Limiter } from "./limiter.ts";
import type { Pool } from "./pool.ts";

export interface TransportOptions {
  readonly clock: Clock;
  readonly concurrency: number;
  readonly onWarning: ((warning: string) => void) | undefined;
}

export interface Request {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** With its query. */
  readonly path: string;
  readonly accept?: string | undefined;
  readonly contentType?: string;
  readonly body?: Body;
  /** Whether sending it twice does no more than sending it once. */
  readonly repeatable: boolean;
  readonly stream?: Stream;
}

// Longer than the server's own 60 s, so that its answer, which says more, comes first.
const TIMEOUT_MS = 65_000;
const MOST_THROTTLED_TRIES = 10;
const MOST_STALE_TRIES = 3;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
// The 429 for a new CRD's first list or watch, which is no sign of load.
const CACHE_FILLING = "storage is (re)initializing";

/** Sends requests to one cluster, and repeats those that the server is known not to have run. */
export class Transport {
  readonly server: string;
  readonly clock: Clock;
  readonly limiter: Limiter;
  readonly #pool: Pool;
  readonly #credentials: Credentials;
  readonly #onWarning: TransportOptions["onWarning"];
  readonly #closing = new AbortController();

  constructor(cluster: Cluster, pool: Pool, { clock, concurrency, onWarning }: TransportOptions) {
    this.server = (cluster.server.origin + cluster.server.pathname).replace(/\/+$/, "");
    this.clock = clock;
    this.limiter = new Limiter(concurrency);
    this.#pool = pool;
    this.#credentials = new Credentials(cluster.credentials, clock, this.#closing.signal);
    this.#onWarning = onWarning;
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** Resolves to a successful reply, and throws a {@link KubeError} for any other. */
  async send(
    request: Request,
    impersonation: Headers | undefined,
    options: CallOptions,
  ): Promise<Reply> {
    const body = toBytes(request.body);
    const tries = { stale: 0, throttled: 0, unauthorized: 0 };
    for (;;) {
      // A watch would hold its place for minutes.
      const limiter = request.stream ? undefined : this.limiter;
      const queued = limiter?.enter(options.signal);
      if (queued) await queued;
      const { round } = this.limiter;
      let credential: Credential;
      let reply: Reply;
      try {
        credential =
          this.#credentials.current() ??
          (await unlessAborted(this.#credentials.load(), options.signal));
        reply = await this.#exchange(request, impersonation, body, credential, options);
      } catch (error) {
        const stale = error instanceof StaleConnection;
        if (stale || isKubeError(error, "DeadlineExceeded")) this.#pool.dropIdle();
        if (stale && request.repeatable && ++tries.stale < MOST_STALE_TRIES) continue;
        throw error;
      } finally {
        limiter?.leave();
      }

      const { status, headers } = reply;
      const warn = options.onWarning ?? this.#onWarning;
      if (warn && headers.warning) for (const text of warningsIn(headers.warning)) warn(text);
      if (status >= 200 && status < 300) {
        limiter?.succeeded();
        return reply;
      }

      const error = replyError(status, reply.body, headers["retry-after"]);
      if (status === 401 && tries.unauthorized++ === 0) {
        if (await unlessAborted(this.#credentials.replace(credential), options.signal)) continue;
      }
      if (!asksToWait(error)) throw error;
      if (!error.message.includes(CACHE_FILLING)) this.limiter.overloaded(round);
      if (++tries.throttled === MOST_THROTTLED_TRIES) throw error;
      await pause(this.clock, pauseMs(error, tries.throttled), [options.signal, this.closed]);
    }
  }

  /** Fails every request that is in flight, waiting or yet to be made. */
  close(): void {
    this.#closing.abort(new KubeError("Unreachable", "the client is closed", { transient: true }));
    this.#pool.close();
  }

  #exchange(
    { method, path, accept, contentType, stream }: Request,
    impersonation: Headers | undefined,
    body: Uint8Array | undefined,
    credential: Credential,
    { signal, timeoutMs = TIMEOUT_MS, trace }: CallOptions,
  ): Promise<Reply> {
    const { server, closed } = this;
    signal?.throwIfAborted();
    closed.throwIfAborted();
    const headers: Headers = { accept: accept ?? "application/json", "user-agent": "paddock" };
    if (credential.authorization) headers.authorization = credential.authorization;
    if (body) {
      headers["content-type"] = contentType ?? "application/json";
      headers["content-length"] = String(body.length);
    }
    Object.assign(headers, impersonation, trace && traceHeaders(trace));
    const request = this.#pool.request(method, path, headers, credential);
    return exchange(request, { server, body, timeoutMs, signal, closed, stream });
  }
}

export function jsonOf({ body }: Reply): Record<string, unknown> {
  const value = parseJson(body);
  if (isRecord(value)) return value;
  throw badReply("is not a JSON object");
}

function toBytes(body: Body | undefined): Uint8Array | undefined {
  if (body === undefined || body instanceof Uint8Array) return body;
  return Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
}

// A refused eviction is a 429 too, but it is an answer.
function asksToWait({ status, causes }: KubeError): boolean {
  return status === 429 && !causes.some(({ reason }) => reason === "DisruptionBudget");
}

function pauseMs({ retryAfterMs }: KubeError, tries: number): number {
  const askedMs = retryAfterMs || backoffMs(tries, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
  return Math.min(askedMs, LONGEST_PAUSE_MS) * (1 + Math.random() / 2);
}
