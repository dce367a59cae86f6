import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { foreignOrigin } from "../access/refusals.ts";
import type { ApiError } from "../errors.ts";

/** Why a request is taken to come from another site's page, if it is. */
export function foreignness(
  { method, headers }: Pick<IncomingMessage, "method" | "headers">,
  checksHost: boolean,
): ApiError | undefined {
  if (checksHost && headers.host !== undefined && !isOwnName(headers.host)) {
    return foreignOrigin("without authentication, call this server by its address or as localhost");
  }
  if (isSameOrigin(headers) || isFollowedLink(method, headers)) return undefined;
  return foreignOrigin("requests from other sites' pages are refused");
}

/** Whoever owns any other name can point it here, and their page would then be of this origin. */
function isOwnName(host: string): boolean {
  if (host.startsWith("127.0.0.1:")) return true;
  const name = host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");
  return isIP(name) !== 0 || /(^|\.)localhost\.?$/i.test(name);
}

/** True also for a program that is no browser, which sends neither header. */
function isSameOrigin({ origin, host, "sec-fetch-site": site }: IncomingHttpHeaders): boolean {
  // The browser's own word holds behind a proxy that rewrites Host.
  if (site === "same-origin") return true;
  if (site !== undefined && site !== "none") return false;
  return origin === undefined || origin === `http://${host}` || origin === `https://${host}`;
}

/** The page that holds the link cannot read the answer, and no GET changes anything. */
function isFollowedLink(method: string | undefined, headers: IncomingHttpHeaders): boolean {
  const { "sec-fetch-mode": mode, "sec-fetch-dest": destination } = headers;
  return method === "GET" && mode === "navigate" && destination === "document";
}
