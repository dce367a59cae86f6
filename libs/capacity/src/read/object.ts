import { textAt } from "@paddock/kube/json";
import { type Fields, fieldsOf, ResourceError } from "@paddock/resources";
import type {
  ClusterRecord,
  DaemonSetRecord,
  Malformed,
  NamespaceRecord,
  NodeRecord,
  ObjectKind,
  PodRecord,
} from "../records.ts";
import { labelsOf, nameOf } from "./fields.ts";
import { nodeRecordOf } from "./node.ts";
import { podRecordOf } from "./pod.ts";
import { daemonSetRecordOf } from "./template.ts";

// These keep nothing of the manifest itself and never throw, so each can be an informer's `trim`.

export function readNode(manifest: unknown): NodeRecord | Malformed {
  return attempt("Node", manifest, nodeRecordOf);
}

export function readPod(manifest: unknown): PodRecord | Malformed {
  return attempt("Pod", manifest, podRecordOf);
}

export function readDaemonSet(manifest: unknown): DaemonSetRecord | Malformed {
  return attempt("DaemonSet", manifest, daemonSetRecordOf);
}

export function readNamespace(manifest: unknown): NamespaceRecord | Malformed {
  return attempt("Namespace", manifest, (namespace): NamespaceRecord => {
    const metadata = fieldsOf(namespace.metadata, "metadata");
    const labels = labelsOf(metadata.labels, "metadata.labels");
    return { kind: "Namespace", name: nameOf(metadata), labels };
  });
}

/** Undefined for any other kind, and for a custom kind that only shares the name of one. */
export function readObject(manifest: unknown): ClusterRecord | undefined {
  const kind = textAt(manifest, "kind");
  const apiVersion = textAt(manifest, "apiVersion");
  if (apiVersion !== "" && apiVersion !== (kind === "DaemonSet" ? "apps/v1" : "v1"))
    return undefined;
  if (kind === "Pod") return readPod(manifest);
  if (kind === "Node") return readNode(manifest);
  if (kind === "DaemonSet") return readDaemonSet(manifest);
  return kind === "Namespace" ? readNamespace(manifest) : undefined;
}

function attempt<Kept>(
  objectKind: ObjectKind,
  manifest: unknown,
  read: (object: Fields) => Kept,
): Kept | Malformed {
  try {
    return read(fieldsOf(manifest, ""));
  } catch (error) {
    if (!(error instanceof ResourceError)) throw error;
    const name = textAt(manifest, "metadata", "name");
    const namespace = textAt(manifest, "metadata", "namespace") || "default";
    const namespaced = objectKind === "Pod" || objectKind === "DaemonSet";
    return {
      kind: "Malformed",
      objectKind,
      key: namespaced ? `${namespace}/${name}` : name,
      message: error.message,
      nodeName: objectKind === "Pod" ? textAt(manifest, "spec", "nodeName") : "",
    };
  }
}
