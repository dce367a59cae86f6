import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { codeOf, OperatorError } from "@paddock/runtime/errors";

interface Attempt {
  readonly file: string;
  readonly cwd: string | undefined;
  /** The PATH on which a bare name was sought. */
  readonly path: string | undefined;
}

/** A program never began to run. The message leaves out its arguments and environment. */
export class ProgramStartError extends OperatorError {
  /** The system's code, such as `ENOENT` or `EACCES`. */
  readonly code: string | undefined;

  constructor(attempt: Attempt, error: unknown) {
    // One folder on PATH that we may not search makes the system call a missing program forbidden.
    const code = codeOf(error) === "EACCES" && isAbsentFromPath(attempt) ? "ENOENT" : codeOf(error);
    super(`cannot run ${JSON.stringify(attempt.file)}: ${explain(code, attempt)}`);
    this.code = code;
  }
}

function isAbsentFromPath({ file, cwd = ".", path }: Attempt): boolean {
  if (file.includes("/") || path === undefined) return false;
  return !path.split(delimiter).some((folder) => existsSync(resolve(cwd, folder, file)));
}

function explain(code: string | undefined, { file, cwd }: Attempt): string {
  // The system reports this with the same code as a missing program.
  if (cwd !== undefined && !existsSync(cwd)) return `the directory ${cwd} does not exist`;
  if (file === "") return "the command is empty";
  switch (code) {
    case "ENOENT":
      if (!file.includes("/")) return "there is no such program on PATH";
      return existsSync(file)
        ? "the interpreter that it names is missing"
        : "there is no such file";
    case "EACCES":
      return "it is not executable (check its permissions, and those of its directories)";
    case "E2BIG":
      return "its arguments and environment are too long";
    case "ERR_INVALID_ARG_VALUE":
      return "an argument or a variable holds a NUL character";
    default:
      return `the system refused (${code ?? "no reason given"})`;
  }
}
