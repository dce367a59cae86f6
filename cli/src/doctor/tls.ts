import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:tls";
import { isIP } from "node:net";
import type { ConnectOptions } from "@paddock/client";
import { hostOf } from "@paddock/client/settings";
import { readTls } from "@paddock/credentials";
import { messageOf } from "@paddock/runtime/errors";
import { isLoopback } from "@paddock/runtime/loopback";
import { timestamp } from "@paddock/words";
import type { Finding } from "./finding.ts";

const TIMEOUT_MS = 5000;
/** Issuers renew with a third or a fifth of a certificate's life left. */
const LAST_PART_OF_LIFE = 0.1;

/** For a server that has answered, so that its certificate is known to be trusted. */
export async function checkTls(server: string, { tls }: ConnectOptions): Promise<Finding> {
  const check = "tls";
  const host = hostOf(server);
  if (!tls) {
    if (isLoopback(host)) return { check, status: "ok", detail: `none, as ${server} is loopback` };
    const fix = "unless the network encrypts them, serve with --tls-cert-file and call with --tls";
    return { check, status: "warning", detail: `calls to ${server} are not encrypted`, fix };
  }
  const name = (tls !== true && tls.serverName) || host;
  const socket = connect({
    host,
    port: Number(server.split(":").at(-1)),
    servername: isIP(name) ? undefined : name,
    // Only the dates are read, and nothing is sent.
    rejectUnauthorized: false,
  });
  try {
    await once(socket, "secureConnect", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const certificate = new X509Certificate(socket.getPeerCertificate().raw);
    return judgeCertificate(check, `the certificate of ${server}`, certificate, Date.now());
  } catch (error) {
    return {
      check,
      status: "failed",
      detail: `${server}: ${messageOf(error)}`,
      fix: "read its log",
    };
  } finally {
    socket.destroy();
  }
}

export function checkClientCertificate({ tls }: ConnectOptions): Finding[] {
  const { cert } = typeof tls === "object" ? readTls(tls) : {};
  if (!cert) return [];
  const certificate = new X509Certificate(cert);
  const what = `the client certificate (${certificate.subject?.replaceAll("\n", ", ")})`;
  return [judgeCertificate("certificate", what, certificate, Date.now())];
}

function judgeCertificate(
  check: string,
  what: string,
  { validFrom, validTo }: Pick<X509Certificate, "validFrom" | "validTo">,
  nowMs: number,
): Finding {
  const [fromMs, toMs] = [Date.parse(validFrom), Date.parse(validTo)];
  const until = timestamp(new Date(toMs));
  const fix = "replace it: the new file is read with no restart";
  if (nowMs > toMs) return { check, status: "failed", detail: `${what} expired at ${until}`, fix };
  const detail = `${what} is valid until ${until}`;
  const endsSoon = toMs - nowMs < (toMs - fromMs) * LAST_PART_OF_LIFE;
  return endsSoon ? { check, status: "warning", detail, fix } : { check, status: "ok", detail };
}
