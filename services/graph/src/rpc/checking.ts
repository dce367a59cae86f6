// From a request to checked work. Every refusal here comes before any write.
import type { ApplySetRequest, DeleteSetRequest, ExecuteGraphRequest } from "@paddock/api/graph";
import type { KubeClient } from "@paddock/kube";
import type { Call } from "@paddock/runtime";
import { identify } from "../cluster/identity.ts";
import { scopesOf } from "../cluster/scopes.ts";
import type { ClusterId } from "../domain/cluster-id.ts";
import { actionSteps, readVertices } from "../domain/graph.ts";
import { applySteps, manifestWarnings, readManifests } from "../domain/manifests.ts";
import { placeInScope, type ReadObject } from "../domain/objects.ts";
import type { Standing } from "../domain/ownership.ts";
import { refuse } from "../domain/refusals.ts";
import type { RunOptions } from "../domain/run.ts";
import type { Work } from "../domain/step.ts";
import { runOptions, vertexInput } from "../wire/requests.ts";
import { standingToRun } from "./access.ts";
import { accepted } from "./calls.ts";

const UNKNOWN_KINDS_LISTED = 10;

export interface AnyRequest {
  readonly applySet?: ApplySetRequest | undefined;
  readonly deleteSet?: DeleteSetRequest | undefined;
  readonly executeGraph?: ExecuteGraphRequest | undefined;
}

export interface Checked {
  readonly name: string;
  readonly standing: Standing;
  readonly cluster: ClusterId;
  readonly options: RunOptions;
  readonly work: Work;
  readonly warnings: string[];
}

export async function checkRequest(
  cluster: KubeClient,
  request: AnyRequest,
  call: Call,
): Promise<Checked> {
  const { signal } = call;
  const { name = "", options } =
    request.applySet ?? request.executeGraph ?? request.deleteSet ?? {};
  const standing = await standingToRun(call, name, options?.runAs);
  const checked = await checkWork(cluster, request, signal);
  return { ...checked, standing, cluster: await identify(cluster, signal) };
}

async function checkWork(
  cluster: KubeClient,
  { applySet, deleteSet, executeGraph }: AnyRequest,
  signal: AbortSignal,
): Promise<Omit<Checked, "cluster" | "standing">> {
  const request = applySet ?? executeGraph ?? deleteSet;
  const common = { name: request?.name ?? "", options: runOptions(request?.options) };
  const place = async <T extends ReadObject>(read: T[], namespace: string) => {
    const refs = read.map(({ ref }) => ref);
    const scopes = await scopesOf(cluster, refs, signal);
    const { objects, unknownKinds } = placeInScope(read, scopes, namespace || "default");
    const warnings = unknownKinds
      .slice(0, UNKNOWN_KINDS_LISTED)
      .map((kind) => `the cluster does not serve ${kind}, and nothing here defines it`);
    return { objects, warnings };
  };

  if (applySet) {
    const { manifests, allowEmpty, namespace } = applySet;
    if (manifests.length === 0 && !allowEmpty) {
      const message = "there are no manifests: to prune all that the set holds, pass --allow-empty";
      accepted(refuse("EMPTY_SET", message));
    }
    const { objects, warnings } = await place(accepted(readManifests(manifests)), namespace);
    const work = { kind: "APPLY", steps: accepted(applySteps(objects)) } as const;
    return { ...common, work, warnings: [...manifestWarnings(objects), ...warnings] };
  }
  if (executeGraph) {
    const { vertices = [], root = "" } = executeGraph.graph ?? {};
    const read = accepted(readVertices(vertices.map(vertexInput), root));
    const { objects, warnings } = await place(read, executeGraph.namespace);
    return { ...common, work: { kind: "GRAPH", steps: actionSteps(objects), root }, warnings };
  }
  return { ...common, work: { kind: "DELETE" }, warnings: [] };
}
