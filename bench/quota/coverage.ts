import { fileURLToPath } from "node:url";
import { dig } from "@paddock/kube/json";
import { startProgram } from "@paddock/process";
import { messageOf } from "@paddock/runtime/errors";
import type { Cluster } from "@paddock/sandbox";
import { type ApiClient, inParallel } from "../shared/api-client.ts";
import { Stage, until } from "../shared/stage.ts";
import { timed } from "../shared/statistics.ts";
import { countWhere, watchAll } from "../shared/watching.ts";
import { apiOf, createNamespace, createPod, createTree, startQuota } from "./arena.ts";

const CRDS = fileURLToPath(new URL("../../deploy/crds", import.meta.url));
const HNC = "hnc.x-k8s.io/v1alpha2";
const SINGLETON = "hrq.hnc.x-k8s.io";
const ROOT = "org";
const NO_PODS = { pods: "0" };

export interface Coverage {
  readonly bareMs: number;
  readonly paddockMs: number;
  readonly peakMb: number;
}

/** Subnamespaces under a limit of no pods. Each side has a cluster, so no webhook slows the bare one. */
export async function measureCoverage(count: number): Promise<Coverage> {
  const names = Array.from({ length: count }, (_, at) => `team-${at}`);
  const bareMs = await Stage.run(async (stage) => {
    const cluster = await stage.cluster();
    const api = apiOf(stage, cluster);
    await kubectl(cluster, "apply", "--validate=false", "-f", CRDS);
    await kubectl(cluster, "wait", "--for=condition=Established", "crd", "--all");
    await createNamespace(api, ROOT);
    return cover(stage, cluster, names, (name) => writeByHand(api, name));
  });
  return Stage.run(async (stage) => {
    const arena = await startQuota(stage, await stage.cluster(), true);
    await createTree(arena, ROOT, NO_PODS);
    const paddockMs = await cover(stage, arena.cluster, names, (name) =>
      createAnchor(arena.api, name),
    );
    return { bareMs, paddockMs, peakMb: (await arena.server.peakBytes()) / 1e6 };
  });
}

/** The time from the first write until each has its singleton. Each must then refuse a pod. */
async function cover(
  stage: Stage,
  cluster: Cluster,
  names: readonly string[],
  create: (name: string) => Promise<unknown>,
): Promise<number> {
  const type = { apiVersion: "v1", kind: "ResourceQuota" };
  const singletons = await watchAll(stage, cluster, type, { metadataOnly: false });
  const covered = (): number =>
    countWhere(
      singletons,
      (each) => each.metadata.namespace !== ROOT && dig(each, "status", "hard"),
    );
  const ms = await timed(async () => {
    await inParallel(names, create);
    await until("the singletons", () => covered() === names.length);
  });
  const api = apiOf(stage, cluster);
  await inParallel(names, async (name) => {
    const answer = await createPod(api, name).then(() => "it was admitted", messageOf);
    if (!answer.includes("exceeded")) throw new Error(`a pod over the limit in ${name}: ${answer}`);
  });
  return ms;
}

function createAnchor(api: ApiClient, name: string): Promise<string> {
  const anchor = { apiVersion: HNC, kind: "SubnamespaceAnchor", metadata: { name } };
  return api.create(`/apis/${HNC}/namespaces/${ROOT}/subnamespaceanchors`, anchor);
}

/** The same four objects, and the status of the two that the service gives one. */
async function writeByHand(api: ApiClient, name: string): Promise<void> {
  await createAnchor(api, name);
  await createNamespace(api, name);
  const configuration = {
    apiVersion: HNC,
    kind: "HierarchyConfiguration",
    metadata: { name: "hierarchy" },
    spec: { parent: ROOT },
  };
  await api.create(`/apis/${HNC}/namespaces/${name}/hierarchyconfigurations`, configuration);
  await api.merge(`/apis/${HNC}/namespaces/${ROOT}/subnamespaceanchors/${name}`, {
    status: { status: "Ok" },
  });
  const quotas = `/api/v1/namespaces/${name}/resourcequotas`;
  await api.create(quotas, { metadata: { name: SINGLETON }, spec: { hard: NO_PODS } });
  await api.merge(`${quotas}/${SINGLETON}/status`, { status: { hard: NO_PODS, used: NO_PODS } });
}

async function kubectl({ kubectlPath, kubeconfigPath }: Cluster, ...args: string[]): Promise<void> {
  const command = [kubectlPath, "--kubeconfig", kubeconfigPath, ...args] as const;
  const program = await startProgram(command, { stdio: ["ignore", "ignore", "inherit"] });
  if ((await program.exited).code !== 0) throw new Error(`kubectl ${args[0]} failed`);
}
