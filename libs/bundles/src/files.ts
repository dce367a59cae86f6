import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { codeOf, messageOf } from "@paddock/runtime/errors";

const MANIFEST = /\.(?:json|yaml|yml)$/;
const MANIFEST_IN_ANY_CASE = new RegExp(MANIFEST, "i");
const KUBELET_LINK = "..data";

export interface InputFile {
  readonly path: string;
  /** Undefined for a pipe. */
  readonly size: number | undefined;
}

/** Takes whole lines, each of which begins with the path that it is about. */
export interface Findings {
  readonly errors: string[];
  readonly warnings: string[];
}

/**
 * The files that kubectl would read for these `-f` arguments under `-R`, each of them once: any
 * file that is named, and in a folder those that end in .json, .yaml or .yml, in order of name.
 */
export function findFiles(paths: readonly string[], findings: Findings): InputFile[] {
  const files = new Map<string, InputFile>();
  const attempt = (path: string, step: () => void): void => {
    try {
      step();
    } catch (error) {
      findings.errors.push(cannotRead(path, error));
    }
  };
  const add = (path: string, stats: Stats): void => {
    files.set(resolve(path), { path, size: stats.isFile() ? stats.size : undefined });
  };
  // What is left out gets pruned, so a near miss is worth a warning.
  const skip = (path: string, why: string) => findings.warnings.push(`${path}: skipped: ${why}`);

  const walk = (folder: string): void => {
    const entries = readdirSync(folder, { withFileTypes: true });
    if (entries.some(({ name }) => name === "Chart.yaml")) {
      findings.errors.push(
        `${folder}: is a Helm chart: pipe the output of \`helm template\` to -f -`,
      );
      return;
    }
    // A mounted ConfigMap has each file twice: behind this link, and as a link of its own.
    if (entries.some((entry) => entry.name === KUBELET_LINK && entry.isSymbolicLink())) {
      walk(join(folder, KUBELET_LINK));
      return;
    }
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      attempt(path, () => {
        if (entry.isDirectory()) walk(path);
        else if (
          entry.isSymbolicLink() &&
          statSync(path, { throwIfNoEntry: false })?.isDirectory()
        ) {
          skip(path, "a link to a folder is followed only if -f names it");
        } else if (MANIFEST.test(entry.name)) add(path, statSync(path));
        else if (MANIFEST_IN_ANY_CASE.test(entry.name))
          skip(path, "its extension is not in lower case");
      });
    }
  };

  for (const path of paths) {
    attempt(path, () => {
      if (path === "-") return void files.set(path, { path, size: undefined });
      const stats = statSync(path);
      if (stats.isDirectory()) walk(path);
      else add(path, stats);
    });
  }
  return [...files.values()];
}

/** Undefined, with the reason among the findings, if it cannot be read. */
export function readFile({ path }: InputFile, findings: Findings) {
  try {
    return { file: path, bytes: readFileSync(path) };
  } catch (error) {
    findings.errors.push(cannotRead(path, error));
    return undefined;
  }
}

function cannotRead(path: string, error: unknown): string {
  const code = codeOf(error);
  if (/^https?:\/\//.test(path)) return "-f takes no URL: download it, or pipe it to -f -";
  if (code === "ENOENT") return `${path}: no such file or folder`;
  return `${path}: ${code === "EACCES" ? "permission denied" : messageOf(error)}`;
}
