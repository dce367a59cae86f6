import { isIPv6 } from "node:net";
import { join } from "node:path";
import { messageOf, OperatorError } from "@paddock/runtime/errors";
import type { Environment } from "@paddock/runtime/settings";
import { readCredential, readText } from "../credentials/stored.ts";
import type { Cluster } from "./cluster.ts";

export const SERVICE_ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The cluster that runs this pod, as its service account. */
export async function podCluster(env: Environment, dir: string): Promise<Cluster> {
  const { KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port } = env;
  const credentials = () => readCredential({ tokenFile: join(dir, "token") });
  try {
    await credentials();
    return {
      server: new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`),
      ca: await readText(join(dir, "ca.crt")),
      namespace: (await readText(join(dir, "namespace"))).trim(),
      credentials,
    };
  } catch (error) {
    throw new OperatorError(
      `cannot use this pod's service account (${messageOf(error)}): mount its token, or pass --kubeconfig FILE`,
    );
  }
}
