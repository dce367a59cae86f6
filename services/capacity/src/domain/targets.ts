import type { ScaleTarget } from "@paddock/capacity-model";
import { groupOf, nameKey } from "@paddock/kube/objects";
import { dnsLabelProblem, subdomainProblem } from "@paddock/resources";

/** Each says what is wrong with one field of a target. The fields become a path at the API server. */
export const TARGET_CHECKS: Record<keyof ScaleTarget, (text: string) => string | undefined> = {
  apiVersion(text) {
    const [, group = "core", version = ""] = /^(?:([^/]*)\/)?([^/]*)$/.exec(text) ?? [];
    return (subdomainProblem(group) ?? dnsLabelProblem(version)) && "must be like apps/v1";
  },
  kind: (text) => dnsLabelProblem(text.toLowerCase()) && "must be like MachineDeployment",
  namespace: dnsLabelProblem,
  name: subdomainProblem,
};

/** Only the first two can be told which node to remove. */
export type TargetKind = "titus" | "clusterApi" | "other";

export function kindOf({ apiVersion, kind }: ScaleTarget): TargetKind {
  const type = `${kind}.${groupOf(apiVersion)}`;
  if (type === "ResourcePoolConfig.config.com.netflix.titus") return "titus";
  return type === "MachineDeployment.cluster.x-k8s.io" ? "clusterApi" : "other";
}

/** The same for one object in any of its versions. */
export function targetKey(target: ScaleTarget | undefined): string {
  return target ? `${groupOf(target.apiVersion)}/${targetRef(target)}` : "";
}

/** As a blocker names it. */
export function targetRef(target: ScaleTarget): string {
  return `${target.kind.toLowerCase()}/${nameKey(target)}`;
}

export function onlyGrows(target: ScaleTarget): string {
  return `${targetRef(target)} cannot be told which node to remove, so it only grows: shrink it yourself`;
}
