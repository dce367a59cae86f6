import type { Graph } from "./graph.ts";

export function configMap(name: string, data: Record<string, string> = {}) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "shop" }, data };
}

/** Each edge as `a>b`, by the objects' names. */
export function edgesOf({ dag }: Graph): string[] {
  return dag.edges().map((edge) => edge.map(({ object }) => object.metadata?.name).join(">"));
}
