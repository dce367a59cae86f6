// Builders of manifests, and of the steps that the domain makes of them.
import { applySteps, type Manifest, readManifests } from "../domain/manifests.ts";
import { placeInScope } from "../domain/objects.ts";
import { isRefused, type Refused } from "../domain/refusals.ts";
import type { ApplyStep } from "../domain/step.ts";

export interface TestObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; annotations?: object; [field: string]: unknown };
  [field: string]: unknown;
}

export function object(apiVersion: string, kind: string, name: string, rest = {}): TestObject {
  return { apiVersion, kind, metadata: { name }, ...rest };
}

export function withMetadata(base: TestObject, metadata: object): TestObject {
  return { ...base, metadata: { ...base.metadata, ...metadata } };
}

export function annotated(base: TestObject, annotations: object): TestObject {
  return withMetadata(base, { annotations: { ...base.metadata.annotations, ...annotations } });
}

export const namespace = (name: string) => object("v1", "Namespace", name);

export const configMap = (name: string, data: object = { key: "value" }) =>
  object("v1", "ConfigMap", name, { data });

export const secret = (name: string, stringData: object) =>
  object("v1", "Secret", name, { stringData });

export function deployment(name: string, pod = {}, container = {}): TestObject {
  const containers = [{ name: "main", image: "example.com/main:1", ...container }];
  const template = { metadata: { labels: { app: name } }, spec: { containers, ...pod } };
  const spec = { selector: { matchLabels: { app: name } }, template };
  return object("apps/v1", "Deployment", name, { spec });
}

/** No controller touches it, so a test writes its status. */
export function job(name: string): TestObject {
  const pod = { restartPolicy: "Never", containers: [{ name: "main", image: "example.com/job" }] };
  const spec = { managedBy: "example.com/test", template: { spec: pod } };
  return object("batch/v1", "Job", name, { spec });
}

export function definition(group: string, kind: string, scope = "Namespaced"): TestObject {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const version = { name: "v1", served: true, storage: true, subresources: { status: {} } };
  const versions = [{ ...version, schema: { openAPIV3Schema } }];
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${plural}.${group}`, {
    spec: { group, scope, names: { kind, plural }, versions },
  });
}

export const inWave = (wave: number, base: TestObject) =>
  annotated(base, { "argocd.argoproj.io/sync-wave": `${wave}` });

/** Makes `base` depend on objects in the namespace `within`. */
export function after(base: TestObject, within: string, ...targets: TestObject[]): TestObject {
  const references = targets.map(({ apiVersion, kind, metadata }) => {
    const group = apiVersion.includes("/") ? apiVersion.split("/")[0] : "";
    return `${group}/${within && `namespaces/${within}/`}${kind}/${metadata.name}`;
  });
  return annotated(base, { "config.kubernetes.io/depends-on": references.join(",") });
}

/** A ConfigMap that is ready once its `ready` key is there. */
export const latch = (name: string) =>
  annotated(configMap(name), { "paddock.dev/ready-when": "has(self.data.ready)" });

/** Each object is on the line of its position. */
export function manifests(objects: readonly unknown[]): Manifest[] {
  return objects.map((each, index) => ({
    json: typeof each === "string" ? each : JSON.stringify(each),
    source: { file: "app.yaml", line: index + 1 },
  }));
}

const CLUSTER_WIDE = /^(Namespace|Cluster.*|Custom.*|.*Class|.*Configuration|APIService)$/;

/** In the namespace "shop", on a cluster that serves all but example.com. */
export function stepsFor(objects: readonly unknown[]): ApplyStep[] | Refused {
  const read = readManifests(manifests(objects));
  if (isRefused(read)) return read;
  const served = ({ apiVersion, kind }: { apiVersion: string; kind: string }) =>
    apiVersion.startsWith("example.com/") ? undefined : !CLUSTER_WIDE.test(kind);
  return applySteps(placeInScope(read, served, "shop").objects);
}

export function valid<T>(outcome: T | Refused): T {
  if (isRefused(outcome)) throw new Error(outcome.message);
  return outcome;
}
