import { mkdirSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { messageOf, OperatorError, UsageError } from "@paddock/runtime/errors";
import { type FileLock, tryLockFile } from "@paddock/store/file-lock";
import { shellWord } from "./shell.ts";

export interface DataDir {
  readonly envFile: string;
  /** Writes `env`, whose presence means that the sandbox is ready. */
  announce(variables: Readonly<Record<string, string | undefined>>, kubectlPath?: string): void;
  withdraw(this: void): void;
  release(this: void): void;
}

/** Claims the directory for one `paddock dev`, and clears what a killed one left. */
export function claimDataDir(dir: string): DataDir {
  if (dir.includes(delimiter)) {
    throw new UsageError(`--data-dir: ${dir} has a "${delimiter}", so it could not go on PATH`);
  }
  const lock = lockOut(dir);
  const envFile = join(dir, "env");
  const withdraw = (): void => rmSync(envFile, { force: true });
  withdraw();
  return {
    envFile,
    announce(variables, kubectlPath) {
      const lines = Object.entries(variables).map(([name, value]) =>
        value === undefined ? `unset ${name}` : `export ${name}=${shellWord(value)}`,
      );
      const binDir = writeLauncher(dir);
      link(join(binDir, "kubectl"), kubectlPath);
      lines.push(`export PATH=${shellWord(binDir)}:"$PATH"`);
      writeAtomically(envFile, `${lines.join("\n")}\n`, 0o600);
    },
    withdraw,
    release: lock.release,
  };
}

export function writeAtomically(path: string, text: string, mode: number): void {
  writeFileSync(`${path}.new`, text, { mode });
  renameSync(`${path}.new`, path);
}

function lockOut(dir: string): FileLock {
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    const lock = tryLockFile(join(dir, "dev.lock"));
    if (lock) return lock;
  } catch (error) {
    throw new OperatorError(`cannot use ${dir} as the data directory: ${messageOf(error)}`);
  }
  throw new OperatorError(
    `another paddock dev is running on ${dir}: stop it, or use another --data-dir`,
  );
}

/** A `paddock` that runs this very build with this very Node, however it was installed. */
function writeLauncher(dir: string): string {
  const binDir = join(dir, "bin");
  const nodeFlags = process.execArgv.filter((flag) => !flag.startsWith("--inspect"));
  const command = [process.execPath, ...nodeFlags, realpathSync(process.argv[1] ?? "")];
  mkdirSync(binDir, { recursive: true });
  const script = `#!/bin/sh\nexec ${command.map(shellWord).join(" ")} "$@"\n`;
  writeAtomically(join(binDir, "paddock"), script, 0o700);
  return binDir;
}

function link(path: string, program: string | undefined): void {
  // In a shell that has sourced `env`, the program that was found is this very link.
  const target = program && realpathSync(program);
  rmSync(path, { force: true });
  if (target) symlinkSync(target, path);
}
