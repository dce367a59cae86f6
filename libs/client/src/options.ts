import type { Context, Tracer } from "@opentelemetry/api";
import type { Clock } from "@paddock/runtime/time";
import type { PaddockError } from "./error.ts";

export interface RetryOptions {
  /** How long to keep retrying after a call first finds the service unavailable. Default: 30 s. */
  retryForMs?: number;
  /** How long one attempt may wait for its first answer before it is retried. Default: 10 s. */
  attemptTimeoutMs?: number;
}

export interface CallOptions extends RetryOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** The parent of the call's span. Default: the client's context, or else the active one. */
  context?: Context;
  /** Hears of each failure that is about to be retried. */
  onRetry?: (error: PaddockError) => void;
}

export interface ConnectOptions extends RetryOptions {
  /**
   * `host:port`, or a comma-separated list of replicas. Default: `PADDOCK_<SERVICE>_SERVER`, then
   * `PADDOCK_SERVER`, then 127.0.0.1:7400.
   */
  server?: string;
  /** Where to read those variables. Default: `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Default: one from the global OpenTelemetry provider. */
  tracer?: Tracer;
  /** The parent of every call's span. Default: the context that is active at the call. */
  context?: Context;
  /** Times retries, renewals and the loss of a lease. Default: the system's. */
  clock?: Clock;
}
