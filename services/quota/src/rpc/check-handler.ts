import { type Discovery, isRecord, type KubeClient, type KubeObject } from "@paddock/kube";
import { dig, type JsonObject, textAt } from "@paddock/kube/json";
import { dnsLabelProblem, formatVector, sumVectors, taintsOf } from "@paddock/resources";
import { invalidField } from "@paddock/runtime";
import { check, type Wish } from "../domain/checking.ts";
import { plannedNamespaces, type Surroundings, wishOf } from "../domain/manifests.ts";
import { usageOf } from "../domain/resources.ts";
import { blockerMessage } from "../wire/messages.ts";
import { type Handlers, inCluster, inField, look, type Backends } from "./calls.ts";

const LIMIT_RANGE = { apiVersion: "v1", kind: "LimitRange" };
const NODE = { apiVersion: "v1", kind: "Node" };
const PRIORITY_CLASS = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass" };

interface Manifest {
  readonly object: JsonObject;
  readonly field: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export function checkHandler({ store, cluster, clock, rules }: Backends): Handlers<"check"> {
  return {
    async check({ namespace, amounts, manifestsJson: texts }, { signal }) {
      const written = texts.map((text, at) => readManifest(text, `manifests_json[${at}]`));
      const { discovery } = cluster;
      if (written.some((manifest) => !discovery.cached(manifest))) {
        await inCluster(() => discovery.refresh(signal));
      }
      const manifests = written.map((manifest) => placed(manifest, discovery, namespace));
      const planned = plannedNamespaces(manifests, rules.parentLabel);
      // They are in no tree, and so as free as a new root.
      for (const name of rules.excluded) planned.set(name, "");
      const wishes = await inCluster(() => wishesOf(cluster, manifests, signal));
      if (Object.keys(amounts).length > 0) wishes.push({ namespace, usage: usageOf(amounts) });

      const verdict = await look(store, (ledger) => check(ledger, wishes, clock.now(), planned));
      const objects = verdict.wishes.flatMap(({ requested, pods, fittingPods }, at) => {
        const manifest = manifests[at];
        if (!manifest) return [];
        const identity = {
          kind: manifest.kind,
          namespace: manifest.namespace,
          name: manifest.name,
        };
        return { ...identity, requested: formatVector(requested), pods, fittingPods };
      });
      return {
        fits: !verdict.obstacle,
        blocker: blockerMessage(verdict.obstacle),
        violations: verdict.violations,
        requested: formatVector(sumVectors(verdict.wishes.map(({ requested }) => requested))),
        objects,
      };
    },
  };
}

function readManifest(text: string, field: string): Manifest {
  let object: unknown;
  try {
    object = JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may be a Secret.
    throw invalidField(field, "is not JSON");
  }
  const [apiVersion, kind] = [textAt(object, "apiVersion"), textAt(object, "kind")];
  if (!isRecord(object) || !apiVersion || !kind) {
    throw invalidField(field, "must be an object with an apiVersion and a kind");
  }
  const namespace = textAt(object, "metadata", "namespace");
  const name = textAt(object, "metadata", "name") || textAt(object, "metadata", "generateName");
  return { object, field, apiVersion, kind, namespace, name };
}

/** A kind that the cluster does not serve yet is taken to be namespaced. */
function placed(manifest: Manifest, discovery: Discovery, defaultNamespace: string): Manifest {
  if (discovery.cached(manifest)?.namespaced === false) return { ...manifest, namespace: "" };
  const namespace = manifest.namespace || defaultNamespace;
  const problem = namespace ? dnsLabelProblem(namespace) : "is not set, here or in the request";
  if (problem) throw invalidField(manifest.field, `metadata.namespace: ${problem}`);
  return { ...manifest, namespace };
}

async function wishesOf(
  cluster: KubeClient,
  manifests: readonly Manifest[],
  signal: AbortSignal,
): Promise<Wish[]> {
  if (manifests.length === 0) return [];
  const namespaces = [...new Set(manifests.map(({ namespace }) => namespace))].filter(Boolean);
  const [priorityClasses, nodes, ...ranges] = await Promise.all([
    cluster.list(PRIORITY_CLASS, { signal }),
    manifests.some(({ kind }) => kind === "DaemonSet") ? nodesOf(cluster, signal) : [],
    ...namespaces.map((namespace) => cluster.list(LIMIT_RANGE, { namespace, signal })),
  ]);
  const fallback = priorityClasses.items.find(({ globalDefault }) => globalDefault === true);

  return manifests.map((manifest) => {
    const { object, field, namespace } = manifest;
    const served = cluster.discovery.cached(manifest);
    const surroundings: Surroundings = {
      namespace,
      resource: served?.namespaced
        ? [served.plural, served.group].filter(Boolean).join(".")
        : undefined,
      limitRanges: ranges[namespaces.indexOf(namespace)]?.items ?? [],
      defaultPriorityClass: fallback?.metadata.name ?? "",
      nodes,
    };
    return inField(field, () => wishOf(object, surroundings));
  });
}

async function nodesOf(cluster: KubeClient, signal: AbortSignal): Promise<Surroundings["nodes"]> {
  const trim = (node: KubeObject) => {
    const { name, labels = {} } = node.metadata;
    return { name, labels, taints: taintsOf(dig(node, "spec", "taints")) };
  };
  return (await cluster.list(NODE, { trim, signal })).items;
}
