import { connect } from "node:tls";
import { hostOf } from "../addresses.ts";
import { PaddockError } from "../error.ts";

const PROBE_TIMEOUT_MS = 1000;

/** grpc-js gives only the text of a handshake's error. */
const CAUSES: readonly (readonly [RegExp, string])[] = [
  [/wrong version number|packet length too long/, "it does not speak TLS"],
  [/alert certificate required/, "it demands a client certificate"],
  [
    /alert (?:bad cert|unknown ca|certificate|unsupported cert)/,
    "it refused the client certificate",
  ],
  [/certificate has expired/, "its certificate has expired"],
  [/certificate is not yet valid/, "its certificate is not valid yet: check the clocks"],
  [
    /self.signed certificate|unable to (?:verify the first|get (?:local )?issuer) cert|certificate signature failure/,
    "its certificate is not from a trusted authority: name that in --ca-file or PADDOCK_CA_FILE",
  ],
];

/** The error for a handshake that would fail again in the same way. Undefined for any other. */
export function handshakeFailure(server: string, details: string): PaddockError | undefined {
  const cause = causeOf(details);
  if (cause === undefined) return undefined;
  const message = `TLS with ${server} failed: ${cause}`;
  return new PaddockError("UNAUTHENTICATED", "TLS_FAILED", message, { server });
}

function causeOf(details: string): string | undefined {
  const [, error] = /Last error: (.*?)\.? (?:Resolution note:.*)?$/s.exec(details) ?? [];
  if (error === undefined) return undefined;
  const [, mismatch] = /does not match certificate's altnames: (.*)/.exec(error) ?? [];
  if (mismatch !== undefined) {
    return `its certificate is for another name (${mismatch.trim()}): give that in --tls-server-name or PADDOCK_TLS_SERVER_NAME`;
  }
  return (
    CAUSES.find(([sign]) => sign.test(error))?.[1] ??
    /SSL routines:[^:]*:([^:]+)/.exec(error)?.[1] ??
    /^Error: (.*certificate.*)/.exec(error)?.[1]
  );
}

/**
 * A TLS server hangs up on plaintext without a word, just as one that is stopping does. Only a
 * handshake tells them apart, so this tries one, and sends nothing over it.
 */
export async function tlsRequired(server: string, details: string) {
  if (!/Last error: .*(?:Failed to connect|Protocol error|ECONNRESET|EPIPE)/.test(details)) {
    return undefined;
  }
  const port = Number(server.slice(server.lastIndexOf(":") + 1));
  const socket = connect({ host: hostOf(server), port, rejectUnauthorized: false });
  const speaksTls = await new Promise<boolean>((resolve) => {
    const no = () => resolve(false);
    socket.once("secureConnect", () => resolve(true));
    socket.setTimeout(PROBE_TIMEOUT_MS, no).on("error", no).once("close", no);
  });
  socket.destroy();
  if (!speaksTls) return undefined;
  const message = `${server} speaks only TLS: give --tls or --ca-file, or set PADDOCK_TLS=true or PADDOCK_CA_FILE`;
  return new PaddockError("UNAUTHENTICATED", "TLS_REQUIRED", message, { server });
}
