import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Cluster } from "@paddock/sandbox";
import { cleanEnv, PADDOCK, type Server } from "../shared/stage.ts";
import { ApiClient, inParallel } from "../shared/api-client.ts";
import { pathOf, type ConfigMap, type Namespace, type Workload } from "./workload.ts";

export interface Arena {
  readonly cluster: Cluster;
  readonly server: Server;
  readonly folder: string;
}

/**
 * Applies a workload, whose manifests are in `file`. Each forces conflicts, so that the command
 * that is timed is the very one that repairs an edit.
 */
export type Contender = (arena: Arena, workload: Workload, file: string) => Promise<void>;

async function command(file: string, args: string[]): Promise<void> {
  await promisify(execFile)(file, args, { env: { ...cleanEnv(), KUBERC: "off" } });
}

const paddock: Contender = ({ server }, { name }, file) => {
  const flags = ["--name", name, "--force-conflicts", "--server", `127.0.0.1:${server.port}`];
  return command(process.execPath, [PADDOCK, "graph", "apply", "-f", file, ...flags]);
};

function kubectl(...extraFlags: string[]): Contender {
  return ({ cluster, folder }, _, file) => {
    const place = ["--kubeconfig", cluster.kubeconfigPath, "--cache-dir", join(folder, "cache")];
    const flags = ["--server-side", "--force-conflicts", ...place, ...extraFlags];
    return command(cluster.kubectlPath, ["apply", "-f", file, ...flags]);
  };
}

/** The sandbox takes the kubectl that is on the path, whatever its version. */
export async function kubectlVersion({ cluster }: Arena): Promise<string> {
  const { stdout } = await promisify(execFile)(cluster.kubectlPath, ["version", "--client"]);
  return `kubectl ${/v\d\S*/.exec(stdout)?.[0] ?? "of an unknown version"}`;
}

/** The limit: it starts no process, reads no file, parses no answer and remembers nothing. */
const bare: Contender = async ({ cluster }, { namespaces, configMaps }) => {
  const client = new ApiClient(cluster);
  const query = "fieldManager=bare&fieldValidation=Strict&force=true";
  const applyAll = (objects: readonly (ConfigMap | Namespace)[]): Promise<void> =>
    inParallel(objects, (json) =>
      client.send("PATCH", `${pathOf(json)}?${query}`, {
        type: "application/apply-patch+yaml",
        json,
      }),
    );
  try {
    await applyAll(namespaces);
    await applyAll(configMaps);
  } finally {
    client.close();
  }
};

export const CONTENDERS = {
  paddock,
  // kubectl at its fastest. Its default validation costs it tens of milliseconds for each object.
  kubectl: kubectl("--validate=false"),
  "kubectl, validating": kubectl(),
  bare,
};

export type ContenderName = keyof typeof CONTENDERS;
