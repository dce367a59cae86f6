import { join } from "node:path";
import { obtainProgram, type ObtainOptions } from "./programs/obtain.ts";
import { environmentFor } from "./programs/search.ts";
import { LOOPBACK, startServer, type Server } from "./server.ts";

export interface NatsOptions extends ObtainOptions {
  readonly port: number;
  /** JetStream's files. Started again on the same directory, it has its streams back. */
  readonly dataDir: string;
  /** A nats-server config file, for authentication or TLS. */
  readonly configFile?: string;
}

/** Starts nats-server with JetStream, fetching it first if need be. */
export async function startNats({
  port,
  dataDir,
  configFile,
  ...options
}: NatsOptions): Promise<Server> {
  const installation = await obtainProgram("nats-server", options);
  const flags = ["--addr", LOOPBACK, "--port", String(port), "--jetstream", "--store_dir", dataDir];
  if (configFile) flags.push("--config", configFile);
  return startServer([join(installation.binDir, "nats-server"), ...flags], {
    env: environmentFor(installation),
    url: `nats://${LOOPBACK}:${port}`,
    ready: "Server is ready",
  });
}
