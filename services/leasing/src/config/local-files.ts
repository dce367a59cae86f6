import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";

// A problem is worded to follow the name of the file.

/** Why this machine could not run a program, given by a path or by a name on PATH. */
export function programProblem(program: string): string | undefined {
  const isPath = program.includes("/");
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = isPath ? [program] : folders.map((folder) => join(folder, program));
  if (paths.some((path) => isUsableFile(path, constants.X_OK))) return undefined;
  if (paths.some((path) => existsSync(path))) return "is not executable on this machine";
  return isPath ? "is missing on this machine" : "is not on this machine's PATH";
}

export function tokenFileProblem(path: string): string | undefined {
  if (isUsableFile(path, constants.R_OK)) return undefined;
  return existsSync(path) ? "cannot be read on this machine" : "is missing on this machine";
}

function isUsableFile(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
