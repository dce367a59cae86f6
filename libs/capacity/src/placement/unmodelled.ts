import type { Cluster } from "../cluster.ts";
import type { PodTemplate } from "../records.ts";
import type { Board } from "./board.ts";
import { rulesOf, termsOf } from "./rules.ts";
import type { Term } from "./terms.ts";
import type { Unmodelled } from "./types.ts";

/** Controllers add these to a pod, so its template lacks them. */
const CONTROLLER_LABELS = new Set([
  "pod-template-hash",
  "controller-revision-hash",
  "statefulset.kubernetes.io/pod-name",
  "apps.kubernetes.io/pod-index",
  "job-name",
  "controller-uid",
  "batch.kubernetes.io/job-name",
  "batch.kubernetes.io/controller-uid",
  "batch.kubernetes.io/job-completion-index",
]);

/** What an answer about these pods does not allow for. Ask once they have been placed. */
export function unmodelledOf(
  cluster: Cluster,
  board: Board,
  pods: Iterable<PodTemplate>,
): Unmodelled[] {
  const found = new Map<string, Unmodelled>();
  const note: Note = (reason, message) => found.set(message, { reason, message });
  for (const pod of pods) noteConstraints(pod, note);

  if (board.guessedNamespaces) {
    note(
      "NAMESPACE_LABELS",
      "a namespaceSelector needs the labels of namespaces that are not known: they were taken to have none",
    );
  }
  const unread = cluster.malformed.filter((each) => each.objectKind === "Node" || each.nodeName);
  if (unread.length > 0) {
    note(
      "MALFORMED_OBJECTS",
      `${unread.length} of the nodes and bound pods could not be read, and were left out`,
    );
  }
  return [...found.values()];
}

type Note = (reason: Unmodelled["reason"], message: string) => void;

function noteConstraints(pod: PodTemplate, note: Note): void {
  const { volumeKinds, resourceClaims, runtimeClassName, schedulerName, schedulingGates } =
    pod.constraints;
  for (const kind of volumeKinds ?? []) {
    note("VOLUMES", `${kind} volumes: their zones, access modes and attach limits are not checked`);
  }
  if (pod.constraints.nodeName) {
    note("NODE_NAME", "spec.nodeName: copies were placed as if the pod named no node");
  }
  if (resourceClaims) note("RESOURCE_CLAIMS", "resourceClaims: their devices are not counted");
  // Admission has already copied these into a pod that exists.
  if (runtimeClassName && !("createdAtMs" in pod)) {
    note(
      "RUNTIME_CLASS",
      `runtime class ${runtimeClassName}: its overhead, node selector and tolerations are not added`,
    );
  }
  if (schedulerName) {
    note("SCHEDULER", `scheduler ${schedulerName}: the default scheduler's rules were applied`);
  }
  if (schedulingGates) {
    note(
      "SCHEDULING_GATES",
      `scheduling gates (${schedulingGates.join(", ")}): taken to be lifted`,
    );
  }
  if ("createdAtMs" in pod) return;
  for (const key of termsOf(rulesOf(pod)).flatMap(ownKeysOf)) {
    if (CONTROLLER_LABELS.has(key) && !Object.hasOwn(pod.labels, key)) {
      note(
        "REVISION_LABEL",
        `the pod has no ${key} label until a controller makes it: pods were matched as if it had none`,
      );
    }
  }
}

/** The labels by which a term may mean the pod's own copies. Listed values are other pods'. */
function ownKeysOf({ labelKeys, selector = [] }: Term): string[] {
  const open = selector.filter(({ operator }) => operator !== "in");
  return [...labelKeys, ...open.map(({ key }) => key)];
}
