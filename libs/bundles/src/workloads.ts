// Finds the pods and workloads among manifests. It does no I/O, so the console's page can use it.
import { CapacityError, readTemplate } from "@paddock/capacity-model";
import { type Field, type Json, type Problems, readObjects } from "@paddock/documents/read";
import { textAt } from "@paddock/kube/json";
import { ResourceError, workloadOf } from "@paddock/resources";

export interface Workload {
  readonly field: Field;
  readonly manifest: Json;
  readonly name: string;
  /** `Kind/name`. */
  readonly title: string;
}

/** The pods and workloads in a YAML or JSON file, among whatever else it holds. */
export function findWorkloads(bytes: Uint8Array, problems: Problems): Workload[] {
  return [...readObjects(bytes, problems)].flatMap((field) => {
    const manifest = field.json() ?? null;
    const name =
      textAt(manifest, "metadata", "name") || textAt(manifest, "metadata", "generateName");
    return makesPods(manifest)
      ? [{ field, manifest, name, title: `${textAt(manifest, "kind")}/${name}` }]
      : [];
  });
}

/** Adds what the capacity service would refuse to the file's problems, where the line is known. */
export function checkWorkload({ field, manifest }: Workload): void {
  // Any kind with a template is a workload, so `job` would be one that has no parallelism.
  if (!/^[A-Z][A-Za-z\d]*$/.test(textAt(manifest, "kind"))) {
    field.get("kind").error("must be one word that begins with a capital, such as Job");
    return;
  }
  try {
    readTemplate(manifest);
  } catch (error) {
    if (!(error instanceof CapacityError)) throw error;
    field.error(error.message);
  }
}

/** A malformed workload is one too, so that its fault is reported. */
function makesPods(manifest: Json): boolean {
  try {
    return textAt(manifest, "kind") !== "" && workloadOf(manifest) !== undefined;
  } catch (error) {
    if (error instanceof ResourceError) return true;
    throw error;
  }
}
