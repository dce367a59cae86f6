import { HealthDefinition } from "nice-grpc-server-health";
import { Credentials } from "./credentials/credentials.ts";
import type { ConnectOptions } from "./options.ts";
import { Caller } from "./rpc/caller.ts";
import { Replicas } from "./rpc/replicas.ts";

const SERVING = 1;
const CHECK = {
  method: "check",
  fullName: `${HealthDefinition.fullName}/Check`,
  request: () => ({ service: "" }),
  resumable: false,
};

/** Whether the whole process at one `host:port` is ready. Asking takes no credentials. */
export async function isServing(options: ConnectOptions & { server: string }): Promise<boolean> {
  const replicas = new Replicas([options.server], HealthDefinition);
  const caller = new Caller(replicas, new Credentials(options), options);
  try {
    const replies = caller.call(CHECK, { token: "" }) as AsyncIterable<{ status: number }>;
    for await (const { status } of replies) return status === SERVING;
    return false;
  } finally {
    replicas.close();
  }
}
