import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { importsIn } from "../build/specifiers.ts";

export interface Project {
  /** Each module's text, by its path from the root. */
  readonly files: ReadonlyMap<string, string>;
  /** Each workspace's directory, by its package name. */
  readonly workspaces: ReadonlyMap<string, string>;
  readonly dependencies: Readonly<Record<string, string>>;
  readonly devDependencies: Readonly<Record<string, string>>;
}

const PURE = new Set([
  "@paddock/bundles/fill",
  "@paddock/capacity-model",
  "@paddock/capacity-model/internal",
  "@paddock/cel",
  "@paddock/dag/order",
  "@paddock/kube/json",
  "@paddock/kube/objects",
  "@paddock/resources",
  "@paddock/runtime/cause",
  "@paddock/runtime/duration",
  "@paddock/runtime/json-size",
  "@paddock/runtime/limits",
  "@paddock/runtime/names",
  "@paddock/runtime/refusal",
  "@paddock/store/memory",
  "semver",
  "temporal-polyfill",
]);
const HARNESS = "libs/testing";
/** It builds the console's page, and the bundle holds only its result. */
const PAGE_BUILDER = "services/console/src/page.ts";

interface Edge {
  readonly file: string;
  readonly line: number;
  readonly specifier: string;
  /** The workspaces at each end. Undefined for the root's own files and for outside packages. */
  readonly from: string | undefined;
  readonly to: string | undefined;
  /** The file that a relative specifier names. */
  readonly path: string | undefined;
  /** Whether the importer is part of the product, and not of its tests or tools. */
  readonly ships: boolean;
}

/** One line for each import that breaks a rule, and for each cycle between libraries. */
export function checkImports(project: Project): string[] {
  const edges = edgesOf(project);
  const problems = edges.flatMap((edge) => {
    const problem = boundary(edge) ?? direction(edge) ?? purity(edge) ?? declared(edge, project);
    return problem ? [`${edge.file}:${edge.line}: "${edge.specifier}": ${problem}`] : [];
  });
  return [...problems, ...cycles(edges)];
}

function edgesOf({ files, workspaces }: Project): Edge[] {
  const workspaceOf = (path: string) =>
    [...workspaces.values()].find((dir) => path.startsWith(`${dir}/`));
  return [...files].flatMap(([file, text]) => {
    const from = workspaceOf(file);
    const ships =
      from !== undefined && from !== HARNESS && file !== PAGE_BUILDER && !isTestCode(file);
    return importsIn(file, text).map(({ specifier, start }) => {
      const relative = specifier.startsWith(".");
      const path = relative ? posix.join(posix.dirname(file), specifier) : undefined;
      const to = path ? workspaceOf(path) : workspaces.get(packageOf(specifier));
      const line = text.slice(0, start).split("\n").length;
      return { file, line, specifier, from, to, path, ships };
    });
  });
}

/** Tests, and the helpers that they share in a folder or file named `test` or `testing`. */
function isTestCode(file: string): boolean {
  return /\.test\.ts$|^(cli|\w+\/[^/]+)\/(.*\/)?test(ing)?(\/|\.ts$)/.test(file);
}

function packageOf(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}

function boundary({ from, to, path, ships }: Edge): string | undefined {
  // The root's manifest holds the one version number.
  if (path === undefined || path === "package.json") return undefined;
  if (from !== to) return "a relative import must stay in its workspace: use the package's name";
  return ships && isTestCode(path) ? "only tests may import test code" : undefined;
}

function direction({ from, to, ships }: Edge): string | undefined {
  if (from === undefined || to === undefined || from === to) return undefined;
  if (to === HARNESS && ships) return "only tests may import test code";
  if (to.startsWith("libs/") || from === "cli") return undefined;
  if (from.startsWith("services/") && to.startsWith("services/")) {
    return "a service never imports another: move what they share into a library";
  }
  return "imports point one way: cli, then services, then libs";
}

function purity({ file, specifier, path, ships }: Edge): string | undefined {
  const domain = /^services\/[^/]+\/src\/domain\//.exec(file)?.[0];
  if (!domain || !ships || path?.startsWith(domain) || PURE.has(specifier)) return undefined;
  return `domain/ is pure: it imports only itself and ${[...PURE].join(", ")}`;
}

function declared({ specifier, to, path, ships }: Edge, project: Project): string | undefined {
  if (path !== undefined || to !== undefined || isBuiltin(specifier)) return undefined;
  const name = packageOf(specifier);
  const version = project.dependencies[name] ?? (ships ? undefined : project.devDependencies[name]);
  if (version === undefined) {
    return `add it to ${ships ? "dependencies" : "devDependencies"} in the root package.json`;
  }
  return /^\d+\.\d+\.\d+(-[\w.]+)?$/.test(version) ? undefined : `pin ${version} to one version`;
}

function cycles(edges: readonly Edge[]): string[] {
  const uses = new Map<string, Set<string>>();
  for (const { file, from, to } of edges) {
    if (!from?.startsWith("libs/") || !to?.startsWith("libs/")) continue;
    if (from !== to && !isTestCode(file)) uses.set(from, (uses.get(from) ?? new Set()).add(to));
  }
  const found: string[] = [];
  const done = new Set<string>();
  const visit = (library: string, trail: readonly string[]): void => {
    if (trail.includes(library)) {
      const cycle = [...trail.slice(trail.indexOf(library)), library];
      found.push(`libraries form a cycle: ${cycle.join(" -> ")}`);
    } else if (!done.has(library)) {
      for (const next of uses.get(library) ?? []) visit(next, [...trail, library]);
      done.add(library);
    }
  };
  for (const library of uses.keys()) visit(library, []);
  return found;
}
