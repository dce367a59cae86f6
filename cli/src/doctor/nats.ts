import { DialError, NatsDialer } from "@paddock/events/dialer";
import type { NatsSettings } from "@paddock/events/settings";
import { messageOf, UsageError } from "@paddock/runtime/errors";
import { isLoopback } from "@paddock/runtime/loopback";
import type { NatsConnection } from "nats";
import type { Finding } from "./finding.ts";

const TIMEOUT_MS = 5000;
const check = "nats";

const FIXES: Record<DialError["fault"], string> = {
  unreachable: "start it, or correct --nats-url, PADDOCK_NATS_URL or NATS_URL",
  tls: "check --nats-ca-file, and --nats-cert-file with --nats-key-file",
  credentials: "check --nats-creds-file or --nats-token-file",
};

export async function checkNats(
  url: string | undefined,
  settings: NatsSettings,
): Promise<Finding[]> {
  if (!url) return [];
  let nats: NatsConnection | undefined;
  try {
    const dialer = new NatsDialer(url, settings);
    nats = await dialer.dial({ name: "paddock-doctor", reconnect: false, timeout: TIMEOUT_MS });
    return [await judge(nats, dialer)];
  } catch (error) {
    if (!(error instanceof DialError || error instanceof UsageError)) throw error;
    const fix =
      error instanceof DialError
        ? FIXES[error.fault]
        : "correct the --nats-* flags or their variables";
    return [{ check, status: "failed", detail: error.message, fix }];
  } finally {
    await nats?.close();
  }
}

async function judge(nats: NatsConnection, { servers }: NatsDialer): Promise<Finding> {
  const shown = servers.urls.join(",");
  const { jetstream, version, tls_required, tls_available } = nats.info ?? {};
  if (!jetstream) {
    const fix = "start nats-server with --jetstream";
    return { check, status: "failed", detail: `${shown} has no JetStream`, fix };
  }
  try {
    await nats.jetstreamManager({ timeout: TIMEOUT_MS });
  } catch (error) {
    const detail = `${shown} gives this user no JetStream: ${messageOf(error)}`;
    const fix = "enable JetStream for the account, and let the user publish to $JS.API.>";
    return { check, status: "failed", detail, fix };
  }
  const encrypted = tls_required || tls_available;
  const detail = `${shown} is ${version}, with JetStream and ${encrypted ? "TLS" : "no TLS"}`;
  if (encrypted || servers.hosts.every(isLoopback)) return { check, status: "ok", detail };
  const fix = "unless the network encrypts it, give NATS a certificate, and use a tls:// URL";
  return { check, status: "warning", detail, fix };
}
