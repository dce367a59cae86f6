import { MOST_PROBLEMS } from "@paddock/runtime/limits";

export interface Problem {
  readonly file: string;
  /** Counted from 1. */
  readonly line: number;
  /** A path such as `resources[1].names[0]`; empty where no key is to blame. */
  readonly key: string;
  readonly message: string;
}

/** Collects what is wrong with one file, so that all of it can be reported at once. */
export class Problems {
  readonly file: string;
  readonly #errors: Problem[] = [];
  readonly #warnings: Problem[] = [];

  constructor(file: string) {
    this.file = file;
  }

  get failed(): boolean {
    return this.#errors.length > 0;
  }

  get errors(): Problem[] {
    return this.#inOrder(this.#errors);
  }

  get warnings(): Problem[] {
    return this.#inOrder(this.#warnings);
  }

  error(line: number, key: string, message: string): void {
    this.#add(this.#errors, line, key, message);
  }

  warn(line: number, key: string, message: string): void {
    this.#add(this.#warnings, line, key, message);
  }

  #add(list: Problem[], line: number, key: string, message: string): void {
    if (list.length <= MOST_PROBLEMS) list.push({ file: this.file, line, key, message });
  }

  #inOrder(list: readonly Problem[]): Problem[] {
    const shown = list.slice(0, MOST_PROBLEMS).sort((a, b) => a.line - b.line);
    const next = list[MOST_PROBLEMS];
    const message = `has more problems: only the first ${MOST_PROBLEMS} are listed`;
    return next ? [...shown, { ...next, key: "", message }] : shown;
  }
}

/** Ends the reading of a document. Its message never repeats what the document says. */
export class SyntaxFault extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** `file:line: key: message`, on one line that is safe to print in a terminal. */
export function formatProblem({ file, line, key, message }: Problem): string {
  return escapeInvisible(`${file}:${line}: ${key === "" ? "" : `${key}: `}${message}`);
}

/** A user's text, quoted and cut short for a message. */
export function quote(text: string): string {
  return escapeInvisible(JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text));
}

function escapeInvisible(text: string): string {
  return text.replace(
    /(?! )[\p{Cc}\p{Cf}\p{Z}]/gu,
    (character) => `\\u${character.codePointAt(0)?.toString(16).padStart(4, "0")}`,
  );
}
