import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runCommand, tempDir, testProgram } from "@paddock/testing";
import { loadAll } from "js-yaml";

export const CHART = fileURLToPath(new URL("../../../../deploy/helm/paddock", import.meta.url));
export const NAMESPACE = "paddock-system";

export interface HelmOptions {
  readonly values?: object;
  /** Without it, Helm has no cluster. */
  readonly kubeconfig?: string;
  readonly namespace?: string;
}

/** Runs Helm with none of its user's settings, and gives its standard output. Rejects if it fails. */
export async function helm(args: readonly string[], options: HelmOptions = {}): Promise<string> {
  const { values, kubeconfig, namespace = NAMESPACE } = options;
  const [{ path }, home] = [await testProgram("helm"), tempDir()];
  const command = [path, ...args, `--namespace=${namespace}`];
  if (values) {
    writeFileSync(join(home, "values.json"), JSON.stringify(values));
    command.push(`--values=${join(home, "values.json")}`);
  }
  const homes = ["CACHE", "CONFIG", "DATA"].map((kind) => [`HELM_${kind}_HOME`, home]);
  const env = {
    ...Object.fromEntries(homes),
    KUBECONFIG: kubeconfig ?? join(home, "none"),
    KUBECACHEDIR: home,
  };
  const { code, stdout, stderr } = await runCommand(command, { env });
  if (code !== 0) throw new Error(`helm ${args[0]} failed: ${stdout}${stderr}`);
  return stdout;
}

/** The objects of a release named `paddock`. */
export async function render(values: object, options: HelmOptions = {}) {
  return objectsIn(await helm(["template", "paddock", CHART], { ...options, values }));
}

export function objectsIn(manifests: string) {
  return loadAll(manifests).filter(Boolean);
}

export function isWorkload({ kind }): boolean {
  return kind === "Deployment" || kind === "StatefulSet";
}

export function named(objects, kind: string, name: string) {
  const object = objects.find((each) => each.kind === kind && each.metadata.name === name);
  if (!object) throw new Error(`the release has no ${kind} ${name}`);
  return object;
}

/** A Secret's or a ConfigMap's files, by name. */
export function filesOf({ kind, data }): Record<string, string> {
  const encoding = kind === "Secret" ? "base64" : "utf8";
  const decode = (text: string) => Buffer.from(text, encoding).toString();
  return Object.fromEntries(Object.entries<string>(data).map(([key, text]) => [key, decode(text)]));
}
