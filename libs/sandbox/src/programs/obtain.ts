import { join } from "node:path";
import { messageOf, OperatorError } from "@paddock/runtime/errors";
import { runToEnd } from "../run.ts";
import { cached, cacheDir, fillCache } from "./cache.ts";
import { CATALOGUE, type ProgramName } from "./catalogue.ts";
import { MANAGERS, type Manager } from "./managers.ts";
import { dirWith, expand, pathDirs, type Installation } from "./search.ts";

export interface ObtainOptions {
  /** Gives `PATH` and the cache's place, and is what package managers run in. */
  readonly env?: NodeJS.ProcessEnv;
  /** Where the distribution's own directories are. */
  readonly systemRoot?: string;
  /** Ends a fetch. */
  readonly signal?: AbortSignal;
  /** Told of each fetch as it starts, since one can take minutes. */
  readonly onFetch?: (message: string) => void;
}

/** A program is not on this machine, and none of its package managers could fetch it. */
export class ProgramUnavailableError extends OperatorError {
  readonly program: ProgramName;
  /** What each manager said. */
  readonly failures: readonly string[];
  /** The one command that gets it. */
  readonly command: string;

  constructor(program: ProgramName, failures: readonly string[], command: string) {
    const why = failures.join("; ") || "no package manager that has it is on PATH";
    super(`${program} is missing and could not be fetched (${why}). Get it with: ${command}`);
    this.program = program;
    this.failures = failures;
    this.command = command;
  }
}

/** Looks on `PATH`, in the distribution's directories and in the cache. Fetches nothing. */
export async function findProgram(
  name: ProgramName,
  { env = process.env, systemRoot = "/" }: ObtainOptions = {},
): Promise<Installation | undefined> {
  const { executables, systemDirs } = CATALOGUE[name];
  const dirs = [...pathDirs(env), ...systemDirs.flatMap((dir) => expand(systemRoot, dir))];
  const binDir = dirWith(executables, dirs);
  return binDir ? { binDir, libraryDirs: [] } : cached(cacheDir(env), name);
}

/** Finds a program, or else fetches it. Rejects with a {@link ProgramUnavailableError}. */
export async function obtainProgram(
  name: ProgramName,
  options: ObtainOptions = {},
): Promise<Installation> {
  const found = await findProgram(name, options);
  if (found) return found;

  const { env = process.env, signal, onFetch } = options;
  const { executables, systemDirs } = CATALOGUE[name];
  const run = (command: readonly string[]) => runToEnd(command, { env, signal });
  const failures: string[] = [];
  for (const { manager, toolName, toolDir, packageName } of sourcesOf(name, env)) {
    onFetch?.(`Fetching ${name} with ${toolName} into ${cacheDir(env)}`);
    try {
      return await fillCache(cacheDir(env), name, async (dir) => {
        const tool = join(toolDir, toolName);
        const { root, libraryDirs } = await manager.install({ tool, packageName, dir, run });
        const dirs = ["bin", ...systemDirs].flatMap((pattern) => expand(root, pattern));
        const binDir = dirWith(executables, dirs);
        if (!binDir) throw new Error(`${toolName} gave no ${executables.join(" and ")}`);
        return { binDir, libraryDirs };
      });
    } catch (error) {
      signal?.throwIfAborted();
      failures.push(messageOf(error));
    }
  }
  throw new ProgramUnavailableError(name, failures, installCommand(name, env));
}

/** Obtains programs that one manager provides. A failure's command installs all that are missing. */
export async function obtainPrograms(
  names: readonly ProgramName[],
  options: ObtainOptions = {},
): Promise<void> {
  try {
    for (const name of names) await obtainProgram(name, options);
  } catch (error) {
    if (!(error instanceof ProgramUnavailableError)) throw error;
    const missing: [ProgramName, ...ProgramName[]] = [error.program];
    for (const name of names.slice(names.indexOf(error.program) + 1)) {
      if (!(await findProgram(name, options))) missing.push(name);
    }
    const command = installCommand(missing, options.env);
    throw new ProgramUnavailableError(error.program, error.failures, command);
  }
}

/**
 * The one command that installs a program, by a manager that this machine has if it has any; or
 * several programs that come from one manager alone.
 */
export function installCommand(
  names: ProgramName | readonly [ProgramName, ...ProgramName[]],
  env = process.env,
): string {
  const [first, ...others] = typeof names === "string" ? [names] : names;
  const packages = others.map((name) => CATALOGUE[name].packages[0][1]);
  return [commandFor(first, env), ...packages].join(" ");
}

function commandFor(name: ProgramName, env: NodeJS.ProcessEnv): string {
  const [source] = sourcesOf(name, env);
  if (source) return source.manager.byHand(source.toolName, source.packageName);
  const { packages } = CATALOGUE[name];
  const usual = process.platform === "darwin" ? "brew" : "apt";
  const [manager, packageName] = packages.find(([each]) => each === usual) ?? packages[0];
  return MANAGERS[manager].byHand(MANAGERS[manager].tools[0], packageName);
}

interface Source {
  readonly manager: Manager;
  readonly toolName: string;
  readonly toolDir: string;
  readonly packageName: string;
}

function sourcesOf(name: ProgramName, env: NodeJS.ProcessEnv): Source[] {
  return CATALOGUE[name].packages.flatMap(([managerName, packageName]) => {
    const manager = MANAGERS[managerName];
    for (const toolName of manager.tools) {
      const toolDir = dirWith([toolName], pathDirs(env));
      if (toolDir) return [{ manager, toolName, toolDir, packageName }];
    }
    return [];
  });
}
