import { existsSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { formatProblem, Problems, readBytes, readObjects } from "@paddock/documents";
import { UsageError } from "@paddock/runtime/errors";
import { isRecord } from "../objects.ts";

export interface KubeconfigFile {
  readonly path: string;
  readonly content: Record<string, unknown>;
}

export type Section = "cluster" | "context" | "user";

/** One named cluster, context or user. */
export interface Entry {
  readonly name: string;
  readonly fields: Record<string, unknown>;
  /** Starts a message about it. */
  readonly where: string;
  /** Resolves a path against the folder of the file that it came from. */
  locate(this: void, path: string | undefined): string | undefined;
}

/** Reads one file, or several joined as in KUBECONFIG, of which some may be missing. */
export function readKubeconfigs(paths: string): Promise<KubeconfigFile[]> {
  const found = existsSync(paths) ? [] : paths.split(delimiter).filter((path) => existsSync(path));
  return Promise.all((found.length > 0 ? found : [paths]).map(readKubeconfig));
}

async function readKubeconfig(path: string): Promise<KubeconfigFile> {
  const problems = new Problems(path);
  const [document] = [...readObjects(await readBytes(path), problems)];
  const [problem] = problems.errors;
  if (problem) throw new UsageError(formatProblem(problem));
  const content = document?.json() ?? {};
  if (!isRecord(content) || (content.kind ?? "Config") !== "Config") {
    throw new UsageError(`${path}: is not a kubeconfig`);
  }
  return { path, content };
}

/** The first file to use a name wins. Other entries are not looked at, so they may be broken. */
export function findEntry(
  files: readonly KubeconfigFile[],
  section: Section,
  name: string,
): Entry | undefined {
  for (const { path, content } of files) {
    const list = content[`${section}s`];
    const entry = Array.isArray(list) && list.filter(isRecord).find((one) => one.name === name);
    if (!entry) continue;
    const fields = entry[section];
    return {
      name,
      fields: isRecord(fields) ? fields : {},
      where: `${path}: ${section} ${JSON.stringify(name)}`,
      locate: (relative) => (relative ? resolve(dirname(path), relative) : undefined),
    };
  }
  return undefined;
}
