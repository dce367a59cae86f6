import { checkToken, readTls, Rotating, type TlsMaterial } from "@paddock/credentials";
import { UsageError } from "@paddock/runtime/errors";
import { isLoopback } from "@paddock/runtime/loopback";
import { unlessAborted } from "@paddock/runtime/scope";
import { systemClock } from "@paddock/runtime/time";
import { hostOf } from "../addresses.ts";
import { PaddockError } from "../error.ts";
import type { ConnectOptions, CredentialOptions } from "../options.ts";
import { readCredentials } from "./settings.ts";
import { type TokenSource, tokenSource } from "./token.ts";

/** What a TLS connection is made with. Another object means that a file has changed. */
export interface Tls extends TlsMaterial {
  readonly serverName?: string | undefined;
}

/** What one attempt presented to the server. */
export interface Presented {
  readonly token: string | undefined;
  readonly tls: Tls | undefined;
}

/** One client's credentials, kept current as their files rotate. */
export class Credentials {
  readonly #token: TokenSource | undefined;
  readonly #tls: Rotating<{ readonly own: Tls; readonly nameless: Tls }> | undefined;
  readonly #allowPlaintextToken: boolean;

  constructor(options: ConnectOptions) {
    const clock = options.clock ?? systemClock;
    try {
      const { tls, allowPlaintextToken = false, ...token } = withDefaults(options);
      const files = typeof tls === "object" ? tls : {};
      const read = () => {
        const own = { ...readTls(files), serverName: files.serverName };
        return { own, nameless: own.cert ? { ...own, cert: undefined, key: undefined } : own };
      };
      this.#token = tokenSource(token, clock);
      this.#tls = tls ? new Rotating(read, clock) : undefined;
      this.#allowPlaintextToken = allowPlaintextToken;
    } catch (error) {
      throw asInvalid(error);
    }
  }

  /** The client's own, or with `given` a call's token in their place. */
  async present(given: string | undefined, signal: AbortSignal): Promise<Presented> {
    if (given === undefined) {
      const current = this.#token?.current();
      const token = current instanceof Promise ? await unlessAborted(current, signal) : current;
      return { token, tls: this.#tls?.current().own };
    }
    try {
      const token = given === "" ? undefined : checkToken("the token", given);
      return { token, tls: this.#tls?.current().nameless };
    } catch (error) {
      throw asInvalid(error);
    }
  }

  /** Looks for newer credentials than those that were refused, and says whether it found any. */
  async renew(refused: Presented, signal: AbortSignal): Promise<boolean> {
    if (refused.token !== undefined) this.#token?.refused(refused.token);
    this.#tls?.reload();
    const { token, tls } = await this.present(undefined, signal);
    return token !== refused.token || tls !== refused.tls;
  }

  /** Throws if the token would cross a network in the clear. */
  checkSafe({ token, tls }: Presented, address: string): void {
    if (token === undefined || tls || this.#allowPlaintextToken) return;
    if (isLoopback(hostOf(address))) return;
    const message =
      `will not send a token to ${address} without TLS: give --tls or --ca-file (PADDOCK_TLS, PADDOCK_CA_FILE), ` +
      "or if the network encrypts it, --allow-plaintext-token (PADDOCK_ALLOW_PLAINTEXT_TOKEN)";
    throw new PaddockError("UNAUTHENTICATED", "TOKEN_NEEDS_TLS", message, { server: address });
  }
}

/** An option replaces every variable of its kind, so two sets of credentials are never mixed. */
function withDefaults(options: ConnectOptions): CredentialOptions {
  const env = options.env ?? process.env;
  const ownToken = options.token !== undefined || options.tokenFile !== undefined;
  const unused = ownToken && { PADDOCK_TOKEN: undefined, PADDOCK_TOKEN_FILE: undefined };
  const defaults = readCredentials({}, { ...env, ...unused });
  const { token, tokenFile } = ownToken ? options : defaults;
  return {
    token,
    tokenFile,
    tls: options.tls ?? defaults.tls,
    allowPlaintextToken: options.allowPlaintextToken ?? defaults.allowPlaintextToken,
  };
}

function asInvalid(error: unknown): unknown {
  if (!(error instanceof UsageError)) return error;
  return new PaddockError("INVALID_ARGUMENT", "INVALID_CREDENTIALS", error.message);
}
