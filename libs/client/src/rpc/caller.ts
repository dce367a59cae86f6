import {
  context as contexts,
  type Context,
  SpanKind,
  SpanStatusCode,
  trace,
  type Tracer,
} from "@opentelemetry/api";
import { formatDuration } from "@paddock/runtime/duration";
import { Scope } from "@paddock/runtime/scope";
import { type Clock, sleep, systemClock } from "@paddock/runtime/time";
import { ATTRIBUTE, type TraceHeaders, traceHeaders } from "@paddock/runtime/trace";
import { Metadata } from "nice-grpc-common";
import type { Credentials } from "../credentials/credentials.ts";
import { hasReason, PaddockError } from "../error.ts";
import type { CallOptions, ConnectOptions } from "../options.ts";
import { toPaddockError, unreachable } from "./failures.ts";
import { CONNECT_TIMEOUT_MS, type Replica, type Replicas } from "./replicas.ts";
import { isReplicaFault, Retries } from "./retries.ts";

const RETRY_FOR_MS = 30_000;
const ATTEMPT_TIMEOUT_MS = 10_000;

/** One RPC, as the retrying layer sees it. */
export interface Call {
  /** Its key in the service definition, such as `getLease`. */
  readonly method: string;
  /** Its name on the wire, such as `paddock.leasing.v1.LeasingService/GetLease`. */
  readonly fullName: string;
  /** Asked once for each attempt. */
  readonly request: () => unknown;
  /** Once it has answered, a resumable stream reconnects for as long as it takes. */
  readonly resumable: boolean;
}

/** Makes every call to one service: traced, timed out, retried and failed over. */
export class Caller {
  readonly clock: Clock;
  readonly #replicas: Replicas;
  readonly #credentials: Credentials;
  readonly #defaults: ConnectOptions;
  readonly #tracer: Tracer;
  readonly #open = new Scope();

  constructor(replicas: Replicas, credentials: Credentials, defaults: ConnectOptions) {
    this.clock = defaults.clock ?? systemClock;
    this.#replicas = replicas;
    this.#credentials = credentials;
    this.#defaults = defaults;
    this.#tracer = defaults.tracer ?? trace.getTracer("paddock");
  }

  parentOf(options: CallOptions): Context {
    return options.context ?? this.#defaults.context ?? contexts.active();
  }

  /** Yields the call's replies. One span covers all its attempts. */
  async *call(call: Call, options: CallOptions): AsyncGenerator {
    const parent = this.parentOf(options);
    const attributes = { [ATTRIBUTE.rpcSystem]: "grpc", [ATTRIBUTE.rpcMethod]: call.fullName };
    const span = this.#tracer.startSpan(
      call.fullName,
      { kind: SpanKind.CLIENT, attributes },
      parent,
    );
    const headers = traceHeaders(trace.setSpan(parent, span));
    const scope = new Scope(options.signal, this.#open.signal);
    let status = "OK";
    try {
      yield* this.#retry(call, headers, options, scope.signal);
    } catch (error) {
      if (scope.signal.aborted) status = "CANCELLED";
      else {
        status = error instanceof PaddockError ? error.code : "UNKNOWN";
        if (error instanceof PaddockError) this.#defaults.onOutcome?.(call.method, error);
        span.setAttribute(ATTRIBUTE.errorType, status);
        span.setStatus({ code: SpanStatusCode.ERROR });
      }
      throw error;
    } finally {
      scope.detach();
      span.setAttribute(ATTRIBUTE.rpcStatus, status).end();
    }
  }

  /** Fails the calls in flight, and all later ones, with `reason`. */
  close(reason: PaddockError): void {
    this.#open.abort(reason);
    this.#replicas.close();
  }

  async *#retry(call: Call, headers: TraceHeaders, options: CallOptions, signal: AbortSignal) {
    const retryForMs = options.retryForMs ?? this.#defaults.retryForMs ?? RETRY_FOR_MS;
    const timeoutMs =
      options.attemptTimeoutMs ?? this.#defaults.attemptTimeoutMs ?? ATTEMPT_TIMEOUT_MS;
    const retries = new Retries(this.clock, this.#replicas.addresses.length, retryForMs);
    let renewed = false;
    for (;;) {
      signal.throwIfAborted();
      const presented = await this.#credentials.present(options.token, signal);
      signal.throwIfAborted();
      const replica = this.#replicas.current(presented.tls);
      this.#credentials.checkSafe(presented, replica.address);
      const metadata = Metadata({ ...this.#defaults.metadata, ...headers });
      if (presented.token) metadata.set("authorization", `Bearer ${presented.token}`);
      let heard = false;
      try {
        for await (const reply of this.#attempt(replica, call, metadata, timeoutMs, signal)) {
          if (!heard) this.#defaults.onOutcome?.(call.method);
          heard = true;
          retries.noteAnswer();
          renewed = false;
          yield reply;
        }
        return;
      } catch (error) {
        if (signal.aborted || !(error instanceof PaddockError)) throw error;
        if (isReplicaFault(error)) this.#replicas.moveOnFrom(replica);
        if (retries.answered && !call.resumable) throw error;

        // Only once in a row, since a command may make a new token every time that it is asked.
        const renewable: boolean =
          options.token === undefined && !renewed && doubtsCredentials(error);
        renewed = renewable && (await this.#credentials.renew(presented, signal));
        if (renewed) continue;

        const pauseMs = retries.pauseMsAfter(error);
        if (pauseMs === undefined) throw error;
        this.#defaults.onOutcome?.(call.method, error);
        options.onRetry?.(error);
        if (pauseMs > 0) await sleep(this.clock, pauseMs, signal);
      }
    }
  }

  async *#attempt(
    replica: Replica,
    call: Call,
    metadata: Metadata,
    timeoutMs: number,
    signal: AbortSignal,
  ) {
    const { addresses } = this.#replicas;
    const attempt = new Scope(signal);
    const giveUpAfter = (delayMs: number, stalled: () => boolean) =>
      this.clock.after(delayMs, () => {
        if (!stalled()) return;
        attempt.abort(unreachable(addresses, `no answer in ${formatDuration(delayMs)}`));
        this.#replicas.giveUpOn(replica);
      });
    // A host that drops packets is given up on sooner than a server that is merely busy.
    const timers = [giveUpAfter(timeoutMs, () => true)];
    if (!replica.connected) timers.push(giveUpAfter(CONNECT_TIMEOUT_MS, () => !replica.connected));
    const stopTimers = () => timers.splice(0).forEach((cancel) => cancel());
    try {
      const options = { signal: attempt.signal, metadata };
      for await (const reply of replica.send(call.method, call.request(), options)) {
        stopTimers();
        yield reply;
      }
    } catch (error) {
      attempt.signal.throwIfAborted();
      stopTimers();
      throw await toPaddockError(error, replica, addresses);
    } finally {
      stopTimers();
      attempt.detach();
    }
  }
}

function doubtsCredentials(error: PaddockError): boolean {
  return error.code === "UNAUTHENTICATED" || hasReason(error, "CREDENTIALS_EXPIRED");
}
