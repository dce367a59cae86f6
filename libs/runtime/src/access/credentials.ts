import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { type Peer, peerOf } from "./peer.ts";

/** The token in an `authorization` header: a bearer's, or Basic's password. */
function tokenIn(authorization: string | undefined): string | undefined {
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

/** What a caller shows. A token speaks for it even if there is a certificate too. */
export type Credentials = string | Peer | undefined;

export function credentialsOf(
  authorization: string | undefined,
  socket: Socket | undefined,
): Credentials {
  return tokenIn(authorization) ?? peerOf(socket);
}

/** Tokens are looked up by this, so the time that a comparison takes says nothing about them. */
export function digestOf(token: string): string {
  return hash("sha256", token);
}
