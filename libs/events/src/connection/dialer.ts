import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { readSecret, readTls, readToken, Rotating } from "@paddock/credentials";
import { messageOf, OperatorError, UsageError } from "@paddock/runtime/errors";
import { systemClock } from "@paddock/runtime/time";
import {
  type Authenticator,
  connect,
  type ConnectionOptions,
  credsAuthenticator,
  ErrorCode,
  type NatsConnection,
  NatsError,
  tokenAuthenticator,
  usernamePasswordAuthenticator,
} from "nats";
import type { NatsSettings } from "../settings.ts";
import { type NatsServers, parseServers } from "./servers.ts";

const LOGIN_ERRORS: readonly string[] = [
  ErrorCode.AuthorizationViolation,
  ErrorCode.AuthenticationExpired,
  ErrorCode.AccountExpired,
];

/** NATS closes a refused client's socket unread, and the reset often overtakes its TLS alert. */
const HUNG_UP = /\b(?:ECONNRESET|EPIPE)\b/;

/** NATS could not be connected to. The message holds no credential. */
export class DialError extends OperatorError {
  readonly fault: "unreachable" | "tls" | "credentials";

  constructor(fault: DialError["fault"], message: string) {
    super(message);
    this.fault = fault;
  }
}

/** The one way to connect to NATS. Each connection, and each reconnection, reads the files anew. */
export class NatsDialer {
  readonly servers: NatsServers;
  readonly #authenticator: Authenticator | undefined;
  readonly #tls: ConnectionOptions["tls"];
  /** Those in which the server's certificate was good. */
  #handshakes = 0;

  /** Throws a `UsageError` if the URL or a file is bad. */
  constructor(url: string, settings: NatsSettings) {
    this.servers = parseServers(url);
    this.#authenticator = authenticatorOf(settings, this.servers);
    this.#tls = tlsOf(settings, this.servers, () => this.#handshakes++);
  }

  async dial(options: ConnectionOptions): Promise<NatsConnection> {
    const handshakes = this.#handshakes;
    try {
      return await connect({
        timeout: 3000,
        pingInterval: 10_000,
        ...options,
        servers: [...this.servers.urls],
        authenticator: this.#authenticator,
        tls: this.#tls,
      });
    } catch (error) {
      throw this.#explain(error, this.#handshakes > handshakes);
    }
  }

  #explain(error: unknown, shookHands: boolean): DialError {
    const nats = `NATS at ${this.servers.urls.join(",")}`;
    const code = error instanceof NatsError ? error.code : "";
    const why = messageOf(error).trim();
    if (isLoginError(code)) {
      const given = this.#authenticator !== undefined;
      const problem = given ? `refused the credentials: ${why}` : "needs credentials";
      return new DialError("credentials", `${nats} ${problem}`);
    }
    if (code === String(ErrorCode.ServerOptionNotAvailable)) {
      return new DialError("tls", `TLS with ${nats} failed: it does not speak TLS`);
    }
    if (shookHands && HUNG_UP.test(why)) {
      const cause = "it hung up, as it does when the client certificate is missing or not trusted";
      return new DialError("tls", `TLS with ${nats} failed: ${cause}`);
    }
    if (!/certificate|SSL routines/.test(why)) {
      return new DialError("unreachable", `cannot reach ${nats}: ${why}`);
    }
    const cause = /SSL routines:[^:]*:([^:]+)/.exec(why)?.[1] ?? why;
    return new DialError("tls", `TLS with ${nats} failed: ${cause}`);
  }
}

export function isLoginError(code: unknown): boolean {
  return typeof code === "string" && LOGIN_ERRORS.includes(code);
}

function authenticatorOf(
  { natsCredsFile, natsTokenFile }: NatsSettings,
  { login }: NatsServers,
): Authenticator | undefined {
  if ([natsCredsFile, natsTokenFile, login].filter(Boolean).length > 1) {
    throw new UsageError(
      "give NATS one of a credentials file, a token file and a login in its URL",
    );
  }
  if (natsCredsFile) {
    const creds = new Rotating(() => readCreds(natsCredsFile), systemClock);
    return credsAuthenticator(() => creds.reload());
  }
  if (natsTokenFile) {
    const token = new Rotating(() => readToken("the NATS token file", natsTokenFile), systemClock);
    return tokenAuthenticator(() => token.reload());
  }
  if (!login) return undefined;
  const { user, password } = login;
  return password ? usernamePasswordAuthenticator(user, password) : tokenAuthenticator(user);
}

/** Tried out here, since nats.js closes for good if a file turns out to be bad at a reconnection. */
function readCreds(path: string): Uint8Array {
  const what = "the NATS credentials file";
  const creds = Buffer.from(`${readSecret(what, path)}\n`);
  try {
    credsAuthenticator(creds)("nonce");
    return creds;
  } catch {
    throw new UsageError(`${what} ${path} does not hold a user's JWT and seed, as nsc writes them`);
  }
}

function tlsOf(settings: NatsSettings, { demandTls, hosts }: NatsServers, onTrusted: () => void) {
  const { natsCaFile: caFile, natsCertFile: certFile, natsKeyFile: keyFile } = settings;
  if (!demandTls && !caFile && !certFile && !keyFile) return undefined;
  const files = new Rotating(() => readTls({ caFile, certFile, keyFile }), systemClock);
  // nats.js reads these at each handshake.
  return {
    get ca() {
      return files.current().ca;
    },
    get cert() {
      return files.current().cert;
    },
    get key() {
      return files.current().key;
    },
    // It would hold the certificate of a server that is named by its address against "localhost".
    checkServerIdentity(_asked: string, certificate: PeerCertificate): Error | undefined {
      const mismatches = hosts.map((host) => checkServerIdentity(host, certificate));
      if (mismatches.every(Boolean)) return mismatches[0];
      onTrusted();
      return undefined;
    },
  };
}
