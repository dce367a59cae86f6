import { checkToken, readToken, Rotating } from "@paddock/credentials";
import { messageOf, UsageError } from "@paddock/runtime/errors";
import type { Clock } from "@paddock/runtime/time";
import { PaddockError } from "../error.ts";
import type { CredentialOptions } from "../options.ts";

export interface TokenSource {
  current(): string | Promise<string>;
  /** The server refused this token, so `current` must look for a newer one. */
  refused(token: string): void;
}

export function tokenSource(
  { token, tokenFile }: CredentialOptions,
  clock: Clock,
): TokenSource | undefined {
  if (token && tokenFile) throw new UsageError("give token or tokenFile, not both");
  if (tokenFile) {
    const file = new Rotating(() => readToken("the token file", tokenFile), clock);
    return { current: () => file.current(), refused: () => void file.reload() };
  }
  if (typeof token === "function") return fromFunction(token);
  if (!token) return undefined;
  const fixed = checkToken("the token", token);
  return { current: () => fixed, refused: () => {} };
}

/** Calls that need a token at the same time share one request for it. */
function fromFunction(obtain: () => string | Promise<string>): TokenSource {
  let pending: Promise<string> | undefined;
  let latest: string | undefined;
  const ask = async (): Promise<string> => {
    latest = undefined;
    latest = checkToken("what came back", await obtain());
    return latest;
  };
  const fail = (cause: unknown): never => {
    pending = undefined;
    const message = `cannot get a token: ${messageOf(cause)}`;
    throw new PaddockError("UNAUTHENTICATED", "TOKEN_UNAVAILABLE", message, {}, { cause });
  };
  return {
    current: () => (pending ??= ask().catch(fail)),
    refused(token) {
      if (token === latest) pending = undefined;
    },
  };
}
