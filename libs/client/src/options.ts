import type { Context, Tracer } from "@opentelemetry/api";
import type { Clock } from "@paddock/runtime/time";
import type { PaddockError } from "./error.ts";

export interface RetryOptions {
  /** How long to keep retrying after a call first finds the service away or overloaded. Default: 30 s. */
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
  /**
   * Calls as this token's user, and `""` as nobody. None of the client's own credentials goes with
   * it, not even its certificate.
   */
  token?: string;
}

/** The files are PEM, and are read again as they rotate. */
export interface TlsOptions {
  /** The authorities that may vouch for the server. Default: those that Node trusts. */
  caFile?: string;
  /** A client certificate, followed by any intermediates. */
  certFile?: string;
  /** Its private key, with no passphrase. */
  keyFile?: string;
  /** The name to expect in the server's certificate. Default: the host in its address. */
  serverName?: string;
}

export interface CredentialOptions {
  /**
   * A bearer token, or a function that is asked for one at first and whenever the last is refused.
   * Default: `PADDOCK_TOKEN`. `""` is none.
   */
  token?: string | (() => string | Promise<string>);
  /** A file with the token, read again as it rotates. Default: `PADDOCK_TOKEN_FILE`. */
  tokenFile?: string;
  /**
   * Default: what `PADDOCK_TLS`, `PADDOCK_CA_FILE`, `PADDOCK_CLIENT_CERT_FILE`,
   * `PADDOCK_CLIENT_KEY_FILE` and `PADDOCK_TLS_SERVER_NAME` say. Any of them turns TLS on.
   */
  tls?: boolean | TlsOptions;
  /** Sends a token without TLS even off loopback. Default: `PADDOCK_ALLOW_PLAINTEXT_TOKEN`. */
  allowPlaintextToken?: boolean;
}

export interface ConnectOptions extends RetryOptions, CredentialOptions {
  /**
   * `host:port`, or a comma-separated list of replicas. Default: `PADDOCK_<SERVICE>_SERVER`, then
   * `PADDOCK_SERVER`, then 127.0.0.1:7400.
   */
  server?: string;
  /** Where to read the variables. Default: `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** gRPC metadata to send with every call. */
  metadata?: Readonly<Record<string, string>>;
  /** Default: one from the global OpenTelemetry provider. */
  tracer?: Tracer;
  /** The parent of every call's span. Default: the context that is active at the call. */
  context?: Context;
  /** For metrics: hears of the first reply or the error of each attempt at a method, such as `getLease`. */
  onOutcome?: (method: string, error?: PaddockError) => void;
  /** Times retries, renewals and the loss of a lease. Default: the system's. */
  clock?: Clock;
}
