import { constants, createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContextOptions } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { fileText } from "../encoding.ts";
import { codeOf, messageOf, UsageError } from "../errors.ts";
import { LARGEST_CREDENTIAL_BYTES } from "../limits.ts";
import { readFileWithin } from "../reading.ts";
import type { AccessSettings } from "../settings.ts";
import { type Clock, sleep } from "../time.ts";

const POLL_MS = 1000;
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?/g;

/** A certificate chain and its private key, as PEM. */
export interface ServingPair {
  readonly cert: string;
  readonly key: string;
}

/** The files' text. */
interface Texts {
  readonly pair: ServingPair | undefined;
  readonly clientCa: string | undefined;
}

/** The serving pair and the client authorities that the flags name, kept up to date. */
export class TlsFiles {
  /** A new array whenever the files change. */
  authorities: readonly X509Certificate[] = [];
  /** Whether the files are bad, so that older contents are in use. */
  failing = false;
  readonly #settings: AccessSettings;
  readonly #listeners: (() => void)[] = [];
  #texts: Texts = { pair: undefined, clientCa: undefined };

  constructor(settings: AccessSettings) {
    this.#settings = settings;
  }

  get pair(): ServingPair | undefined {
    return this.#texts.pair;
  }

  /** For a server that presents this pair. */
  contextFor(pair: ServingPair): SecureContextOptions {
    // A resumed session forgets the client's intermediate certificates, which are checked again.
    const verifying = { ca: this.#texts.clientCa, secureOptions: constants.SSL_OP_NO_TICKET };
    return { ...pair, ...(this.#texts.clientCa !== undefined && verifying) };
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Whether anything changed. Bad files change nothing, and are a UsageError. */
  async load(): Promise<boolean> {
    const { tlsCertFile, tlsKeyFile, tlsClientCaFile } = this.#settings;
    const cert = await read("--tls-cert-file", tlsCertFile);
    const key = await read("--tls-key-file", tlsKeyFile);
    const clientCa = await read("--tls-client-ca-file", tlsClientCaFile);
    const pair = cert === undefined || key === undefined ? undefined : { cert, key };
    if (isDeepStrictEqual({ pair, clientCa }, this.#texts)) return false;

    if (pair) checkPair(pair);
    this.authorities =
      clientCa === undefined ? [] : certificatesIn("--tls-client-ca-file", clientCa);
    this.#texts = { pair, clientCa };
    for (const listener of this.#listeners) listener();
    return true;
  }

  /** Reads by path each time, and so follows a rename or a Secret's symlink swap. */
  async follow(clock: Clock, log: Logger, signal: AbortSignal): Promise<void> {
    let failures = 0;
    for (;;) {
      await sleep(clock, POLL_MS, signal);
      if (signal.aborted) return;
      try {
        if (await this.load()) log.info("TLS files reloaded");
        failures = 0;
      } catch (error) {
        // Once may only mean that the certificate has been written and the key not yet.
        if (++failures === 2) {
          log.error(`TLS files refused, so the last good ones stay: ${messageOf(error)}`);
        }
      }
      this.failing = failures >= 2;
    }
  }
}

async function read(flag: string, path: string | undefined): Promise<string | undefined> {
  try {
    return path === undefined
      ? undefined
      : fileText(await readFileWithin(path, LARGEST_CREDENTIAL_BYTES));
  } catch (cause) {
    throw new UsageError(`${flag}: cannot read ${path} (${codeOf(cause) ?? messageOf(cause)})`, {
      cause,
    });
  }
}

function certificatesIn(flag: string, text: string): X509Certificate[] {
  const blocks = text.match(PEM_CERTIFICATE);
  if (!blocks) throw new UsageError(`${flag}: holds no PEM certificate`);
  return blocks.map((block, index) =>
    attempt(`${flag}: certificate ${index + 1} is damaged`, () => new X509Certificate(block)),
  );
}

function checkPair(pair: ServingPair): void {
  const [leaf] = certificatesIn("--tls-cert-file", pair.cert);
  const key = attempt("--tls-key-file: holds no unencrypted PEM private key", () =>
    createPrivateKey({ key: pair.key, passphrase: "" }),
  );
  if (!leaf?.checkPrivateKey(key)) {
    throw new UsageError("--tls-key-file: is not the key of --tls-cert-file's first certificate");
  }
  attempt("--tls-cert-file: cannot be served", () => createSecureContext(pair));
}

function attempt<T>(problem: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new UsageError(`${problem} (${messageOf(cause)})`, { cause });
  }
}
