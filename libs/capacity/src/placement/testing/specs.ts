// Parts of pod specs, for tests.
import type { JsonObject, ResourceList } from "../../records.ts";
import { readTemplate } from "../../read/template.ts";
import { pod, type PodOptions } from "../../testing.ts";

export const HOST = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const GPU = "nvidia.com/gpu";

export function template(requests: ResourceList, options?: PodOptions) {
  return readTemplate(pod("new", requests, options)).template;
}

export function times<Value>(count: number, make: (at: number) => Value): Value[] {
  return Array.from({ length: count }, (_, at) => make(at));
}

function term(app: string, topologyKey: string, more?: JsonObject) {
  return { labelSelector: { matchLabels: { app } }, topologyKey, ...more };
}

export function avoiding(app: string, topologyKey: string, more?: JsonObject) {
  return { affinity: { podAntiAffinity: { [REQUIRED]: [term(app, topologyKey, more)] } } };
}

export function joining(app: string, topologyKey: string) {
  return { affinity: { podAffinity: { [REQUIRED]: [term(app, topologyKey)] } } };
}

export function spreading(app: string, topologyKeys: string[], more?: JsonObject) {
  const hard = { maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", ...more };
  return { topologySpreadConstraints: topologyKeys.map((key) => term(app, key, hard)) };
}

export function listening(hostPort: number, more?: JsonObject) {
  return { containers: [{ name: "main", ports: [{ containerPort: 80, hostPort, ...more }] }] };
}
