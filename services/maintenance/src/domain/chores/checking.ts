// What can be known to be wrong with a bundle before any node is drained for it.
import { type BundleManifest, fillBundle, placeholderProblems } from "@paddock/bundles/fill";
import { listAt, textAt } from "@paddock/kube/json";
import { isRecord } from "@paddock/kube/objects";
import { LARGEST_BUNDLE_BYTES, pastLimit } from "@paddock/runtime/limits";
import type { Labels } from "../checks/types.ts";

/** No problem quotes a manifest. */
export function bundleProblem(manifests: readonly BundleManifest[]): string | undefined {
  const bytes = manifests.reduce((sum, { json }) => sum + Buffer.byteLength(json), 0);
  if (bytes > LARGEST_BUNDLE_BYTES) return pastLimit(bytes, LARGEST_BUNDLE_BYTES, "bytes of JSON");
  for (const [index, manifest] of manifests.entries()) {
    const problem = objectProblem(parse(manifest));
    if (problem) return `${placeOf(manifest, index)}: ${problem}`;
  }
  return placeholderProblems(manifests)[0];
}

/** For a bundle that has no problem of its own. `together` is whether its nodes may overlap. */
export function fitProblem(
  manifests: readonly BundleManifest[],
  nodes: Iterable<{ readonly name: string; readonly labels: Labels }>,
  together: boolean,
): string | undefined {
  if (manifests.length === 0) return undefined;
  const shared = together ? manifests.findIndex(hasFixedName) : -1;
  if (shared !== -1) {
    return `${placeOf(manifests[shared], shared)}: several nodes would share this object: put \${paddock.name} in its name`;
  }
  const tried = new Set<string>();
  for (const { name, labels } of nodes) {
    const keys = Object.keys(labels).sort().join();
    if (tried.has(keys)) continue;
    tried.add(keys);
    try {
      fillBundle(manifests, { name, labels, id: "" });
    } catch (error) {
      return (error as Error).message;
    }
  }
  return undefined;
}

function objectProblem(object: unknown): string | undefined {
  const [apiVersion, kind] = [textAt(object, "apiVersion"), textAt(object, "kind")];
  if (!isRecord(object) || !apiVersion || !kind || !textAt(object, "metadata", "name")) {
    return "is not a JSON object with an apiVersion, a kind and a name";
  }
  if (kind.endsWith("List") && listAt(object, "items").length > 0) {
    return "is a List: send its items";
  }
  if (apiVersion !== "v1" || kind !== "Secret") return undefined;
  return "is a Secret, and a request's manifests are stored unencrypted: create it beforehand, and refer to it";
}

function hasFixedName(manifest: BundleManifest): boolean {
  const object = parse(manifest);
  const place = ["name", "namespace"].map((key) => textAt(object, "metadata", key)).join();
  return !/(?<!\$)\$\{paddock\.(?:name\}|labels\.)/.test(place);
}

function parse({ json }: BundleManifest): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function placeOf(manifest: BundleManifest | undefined, index: number): string {
  const source = manifest?.source;
  return source?.file ? `${source.file}:${source.line}` : `object ${index + 1}`;
}
