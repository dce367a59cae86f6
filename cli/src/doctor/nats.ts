import { messageOf } from "@paddock/runtime/errors";
import { connect, type NatsConnection } from "nats";
import type { Finding } from "./finding.ts";

const TIMEOUT_MS = 5000;

export async function checkNats(url: string | undefined): Promise<Finding[]> {
  if (!url) return [];
  const check = "nats";
  // Whatever comes before an @ is a credential.
  const shown = url.replace(/[^/,]*@/g, "");
  let nats: NatsConnection;
  try {
    nats = await connect({ servers: url.split(","), reconnect: false, timeout: TIMEOUT_MS });
  } catch (error) {
    const fix = "start it, or correct --nats-url, PADDOCK_NATS_URL or NATS_URL";
    return [{ check, status: "failed", detail: `cannot reach ${shown}: ${messageOf(error)}`, fix }];
  }
  const { jetstream, version } = nats.info ?? {};
  await nats.close();
  if (jetstream) return [{ check, status: "ok", detail: `${shown} is ${version}, with JetStream` }];
  const fix = "start nats-server with --jetstream";
  return [{ check, status: "failed", detail: `${shown} has no JetStream`, fix }];
}
