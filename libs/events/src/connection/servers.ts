import { UsageError } from "@paddock/runtime/errors";

/** What `--nats-url` says. nats.js would drop both the scheme and the credentials. */
export interface NatsServers {
  /** With no credentials, so they may be shown. */
  readonly urls: readonly string[];
  readonly hosts: readonly string[];
  readonly demandTls: boolean;
  /** A user with no password is a token. */
  readonly login: { readonly user: string; readonly password: string } | undefined;
}

export function parseServers(list: string): NatsServers {
  try {
    const urls = list.split(",").map(parseUrl);
    const withLogin = urls.find(({ username }) => username !== "");
    return {
      urls: urls.map(({ protocol, host }) => `${protocol}//${host}`),
      hosts: urls.map(({ hostname }) => hostname.replace(/^\[(.*)\]$/, "$1")),
      demandTls: urls.some(({ protocol }) => protocol === "tls:"),
      login: withLogin && {
        user: decodeURIComponent(withLogin.username),
        password: decodeURIComponent(withLogin.password),
      },
    };
  } catch {
    // It is not repeated: where a URL is malformed, any part of it could be a password.
    throw new UsageError(
      "the NATS URL is malformed: write nats://host:4222 or tls://host:4222, with commas between " +
        "servers, and percent-encode any password",
    );
  }
}

function parseUrl(text: string): URL {
  const url = new URL(text.includes("://") ? text.trim() : `nats://${text.trim()}`);
  const plain = url.host !== "" && !`${url.pathname}${url.search}${url.hash}`.replace(/^\/$/, "");
  if (plain && ["nats:", "tls:"].includes(url.protocol)) return url;
  throw new TypeError("not the URL of a NATS server");
}
