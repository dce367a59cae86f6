import type { IncomingMessage } from "node:http";

/** The token in an `authorization` header: a bearer's, or Basic's password. */
export function tokenIn(authorization: string | undefined): string | undefined {
  const [, scheme = "", value = ""] = /^(\w+) +(\S+) *$/.exec(authorization ?? "") ?? [];
  if (scheme.toLowerCase() === "bearer") return value;
  if (scheme.toLowerCase() !== "basic") return undefined;
  const pair = Buffer.from(value, "base64").toString();
  return pair.includes(":") ? pair.slice(pair.indexOf(":") + 1) || undefined : undefined;
}

/** The token that a request carries, for passing on. Only `identify` says whether it is good. */
export function tokenOf({ headers }: Pick<IncomingMessage, "headers">): string | undefined {
  return tokenIn(headers.authorization);
}
