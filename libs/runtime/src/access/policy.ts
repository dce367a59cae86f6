import { UsageError } from "../errors.ts";
import { isLoopback } from "../loopback.ts";
import { type AccessSettings, LISTENERS } from "../settings/access.ts";

/** How one listener treats those who call it. */
export interface Policy {
  readonly callers: "local" | "anonymous" | "authenticated";
  readonly tls: boolean;
  /** Whether only the Host header tells a local program from a page whose name now points here. */
  readonly checksHost: boolean;
}

/** Marks a call that is passed on for a user who is not `local`, and must not become so. */
export const RELAYED_HEADER = "paddock-relayed";

function authenticates(settings: AccessSettings): boolean {
  return settings.authKubernetes || settings.authTokenFile !== undefined;
}

/** Whether every caller is `local`. */
export function isAllLocal(settings: AccessSettings): boolean {
  return isLoopback(settings.listen) && !authenticates(settings);
}

/** Throws a UsageError if the flags would expose the listener without saying so. */
export function policyFor(settings: AccessSettings, name: string): Policy {
  assertProtected(settings, [name]);
  const insecure = settings.insecure.includes(name);
  const tls = speaksTls(settings, name);
  const callers = isAllLocal(settings) ? "local" : insecure ? "anonymous" : "authenticated";
  const checksHost = isLoopback(settings.listen) && callers !== "authenticated" && !tls;
  return { callers, tls, checksHost };
}

/** Throws a UsageError unless the flags fit together and protect these services' listeners. */
export function checkAccessSettings(settings: AccessSettings, services: readonly string[]): void {
  const { tlsCertFile, tlsKeyFile, tlsClientCaFile } = settings;
  if ((tlsCertFile === undefined) !== (tlsKeyFile === undefined)) {
    throw new UsageError("give --tls-cert-file and --tls-key-file together");
  }
  if (tlsClientCaFile && !tlsCertFile && !services.includes("quota")) {
    throw new UsageError("--tls-client-ca-file needs TLS: add --tls-cert-file and --tls-key-file");
  }
  if (tlsClientCaFile && !authenticates(settings)) {
    throw new UsageError(
      "--tls-client-ca-file says who a caller is, but not what it may do: add --auth-kubernetes or --auth-token-file",
    );
  }
  if (settings.authAudiences.length > 0 && !settings.authKubernetes) {
    throw new UsageError("--auth-audiences needs --auth-kubernetes");
  }
  const opened = Object.entries(LISTENERS)
    .filter(([, service]) => service === undefined || services.includes(service))
    .map(([name]) => name);
  assertProtected(settings, opened);
}

function assertProtected(settings: AccessSettings, names: readonly string[]): void {
  const { listen, insecure, plaintext } = settings;
  if (isLoopback(listen)) return;
  const guarded = names.filter((name) => !insecure.includes(name));
  if (guarded.length > 0 && !authenticates(settings)) {
    throw new UsageError(
      `--listen ${listen} would open ${guarded.join(", ")} to anyone on the network: ` +
        "add --auth-kubernetes or --auth-token-file, " +
        `or accept that with --insecure ${[...insecure, ...guarded].join(",")}`,
    );
  }
  const bare = guarded.filter((name) => !speaksTls(settings, name) && !plaintext.includes(name));
  if (bare.length > 0) {
    throw new UsageError(
      `--listen ${listen} would take credentials unencrypted on ${bare.join(", ")}: ` +
        "add --tls-cert-file and --tls-key-file, " +
        `or accept that with --plaintext ${[...plaintext, ...bare].join(",")}`,
    );
  }
}

function speaksTls({ tlsCertFile, insecure, plaintext }: AccessSettings, name: string): boolean {
  // It has a pair of its own, and the API server calls no other kind.
  if (name === "webhook") return true;
  return tlsCertFile !== undefined && !insecure.includes(name) && !plaintext.includes(name);
}
