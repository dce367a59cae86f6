import { type Fields, fieldsOf, nodeAffinityOf, textOf, tolerationsOf } from "@paddock/resources";
import type { HostPort, PodConstraints } from "../records.ts";
import { integerOf, labelsOf, mapsOf } from "./fields.ts";
import { sharedJson } from "./intern.ts";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

/** Every other kind of volume may be attached to one node, one zone, or a node's limited slots. */
const PORTABLE_VOLUMES = new Set([
  "name",
  "configMap",
  "downwardAPI",
  "emptyDir",
  "gitRepo",
  "hostPath",
  "image",
  "nfs",
  "projected",
  "secret",
]);

export function constraintsOf(spec: Fields, isTemplate = false): PodConstraints {
  const ofTemplate = (key: string) => (isTemplate && textOf(spec[key], `spec.${key}`)) || undefined;
  const schedulerName = textOf(spec.schedulerName, "spec.schedulerName");
  const gates = mapsOf(spec.schedulingGates, "spec.schedulingGates");
  // The copy leaves out whatever is undefined.
  return sharedJson<PodConstraints>({
    nodeSelector: spec.nodeSelector
      ? unlessEmpty(labelsOf(spec.nodeSelector, "spec.nodeSelector"))
      : undefined,
    affinity: unlessEmpty(requiredAffinity(fieldsOf(spec.affinity, "spec.affinity"))),
    tolerations: unlessEmpty(mapsOf(spec.tolerations, "spec.tolerations")),
    topologySpreadConstraints: unlessEmpty(
      mapsOf(spec.topologySpreadConstraints, "spec.topologySpreadConstraints"),
    ),
    hostPorts: unlessEmpty(hostPortsOf(spec)),
    nodeName: ofTemplate("nodeName"),
    priorityClassName: ofTemplate("priorityClassName"),
    schedulerName: schedulerName === "default-scheduler" ? undefined : schedulerName || undefined,
    runtimeClassName: textOf(spec.runtimeClassName, "spec.runtimeClassName") || undefined,
    schedulingGates: unlessEmpty(
      gates.map(({ name }, at) => textOf(name, `spec.schedulingGates[${at}].name`)),
    ),
    volumeKinds: unlessEmpty(volumeKindsOf(spec)),
    resourceClaims: mapsOf(spec.resourceClaims, "spec.resourceClaims").length > 0 || undefined,
  });
}

/** For a pod that is still to be placed. A bound pod uses its node whatever its selectors say. */
export function checkSelectors(spec: Fields): void {
  nodeAffinityOf(spec);
  tolerationsOf(spec.tolerations);
}

function requiredAffinity(affinity: Fields): Fields {
  const kept: Record<string, unknown> = {};
  for (const kind of ["nodeAffinity", "podAffinity", "podAntiAffinity"]) {
    const terms = fieldsOf(affinity[kind], `spec.affinity.${kind}`)[REQUIRED];
    const none = terms == null || (Array.isArray(terms) && terms.length === 0);
    if (!none) kept[kind] = { [REQUIRED]: terms };
  }
  return kept;
}

/** An init container holds its ports for good only if it is a sidecar. */
function hostPortsOf(spec: Fields): HostPort[] {
  const ports: HostPort[] = [];
  for (const list of ["initContainers", "containers"]) {
    for (const [at, container] of mapsOf(spec[list], `spec.${list}`).entries()) {
      if (list === "initContainers" && container.restartPolicy !== "Always") continue;
      const path = `spec.${list}[${at}].ports`;
      for (const [index, entry] of mapsOf(container.ports, path).entries()) {
        const field = `${path}[${index}]`;
        const implied = spec.hostNetwork === true ? entry.containerPort : 0;
        const port = integerOf(entry.hostPort || implied, `${field}.hostPort`);
        if (port <= 0) continue;
        const protocol = textOf(entry.protocol, `${field}.protocol`) || "TCP";
        ports.push({ port, protocol, ip: textOf(entry.hostIP, `${field}.hostIP`) || "0.0.0.0" });
      }
    }
  }
  return ports;
}

function volumeKindsOf(spec: Fields): string[] {
  const kinds = new Set<string>();
  for (const volume of mapsOf(spec.volumes, "spec.volumes")) {
    for (const kind in volume) if (volume[kind] && !PORTABLE_VOLUMES.has(kind)) kinds.add(kind);
  }
  return [...kinds].sort();
}

function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}
