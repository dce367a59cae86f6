import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { toYaml } from "@paddock/documents";

export const NAMESPACES = 20;
const VALUE_CHARACTERS = 200;

export interface ConfigMap {
  readonly apiVersion: "v1";
  readonly kind: "ConfigMap";
  readonly metadata: { readonly name: string; readonly namespace: string };
  readonly data: Readonly<Record<string, string>>;
}

export interface Namespace {
  readonly apiVersion: "v1";
  readonly kind: "Namespace";
  readonly metadata: { readonly name: string };
}

export interface Workload {
  readonly name: string;
  readonly namespaces: readonly Namespace[];
  readonly configMaps: readonly ConfigMap[];
}

/** ConfigMaps, spread evenly over namespaces that are named after the workload. */
export function workloadOf(name: string, configMaps: number): Workload {
  const namespaceOf = (at: number): string => `${name}-${at}`;
  return {
    name,
    namespaces: Array.from({ length: NAMESPACES }, (_, at) => ({
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name: namespaceOf(at) },
    })),
    configMaps: Array.from({ length: configMaps }, (_, at) => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: {
        name: `config-${at}`,
        namespace: namespaceOf(Math.floor((at * NAMESPACES) / configMaps)),
      },
      data: { owner: name, value: `value-${at}-`.padEnd(VALUE_CHARACTERS, "x") },
    })),
  };
}

/** One file of block YAML. Namespaces come first, since kubectl keeps the file's order. */
export async function writeManifests(folder: string, workload: Workload): Promise<string> {
  const path = join(folder, `${workload.name}.yaml`);
  const documents = [...workload.namespaces, ...workload.configMaps].map((each) => toYaml(each));
  await writeFile(path, documents.join("---\n"));
  return path;
}

/** It goes by the metadata, since the items of a list have no kind. */
export function pathOf({ metadata }: ConfigMap | Namespace): string {
  return "namespace" in metadata
    ? `/api/v1/namespaces/${metadata.namespace}/configmaps/${metadata.name}`
    : `/api/v1/namespaces/${metadata.name}`;
}
