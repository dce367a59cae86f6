import { createHash } from "node:crypto";
import type { V1ConfigMap, V1Deployment } from "@kubernetes/client-node";

export const WEBSITE = { apiVersion: "examples.paddock.dev/v1", kind: "Website" };
export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
export const DEPLOYMENT = { apiVersion: "apps/v1", kind: "Deployment" };

export interface Website {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string; uid: string; generation: number };
  spec: { html: string; replicas: number; paused?: boolean };
  status?: { observedGeneration: number; serving: string };
}

export function labelsOf(site: Website): Record<string, string> {
  return { "examples.paddock.dev/website": site.metadata.name };
}

/** Named after the page, so that a new page makes a rollout. */
export function pageName(site: Website): string {
  const hash = createHash("sha256").update(site.spec.html).digest("hex");
  return `${site.metadata.name}-${hash.slice(0, 8)}`;
}

export function pageOf(site: Website): V1ConfigMap {
  const metadata = childMetadata(site, pageName(site));
  return { ...CONFIG_MAP, metadata, immutable: true, data: { "index.html": site.spec.html } };
}

export function serverOf(site: Website): V1Deployment {
  const labels = labelsOf(site);
  const volumeMounts = [{ name: "page", mountPath: "/usr/share/nginx/html" }];
  return {
    ...DEPLOYMENT,
    metadata: childMetadata(site, site.metadata.name),
    spec: {
      replicas: site.spec.replicas,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          containers: [{ name: "nginx", image: "nginx:1.29", volumeMounts }],
          volumes: [{ name: "page", configMap: { name: pageName(site) } }],
        },
      },
    },
  };
}

function childMetadata(site: Website, name: string) {
  const { namespace, uid } = site.metadata;
  const owner = { ...WEBSITE, name: site.metadata.name, uid, controller: true };
  return { name, namespace, labels: labelsOf(site), ownerReferences: [owner] };
}
