import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { readSecret } from "@paddock/credentials";
import { UsageError } from "@paddock/runtime/errors";
import type { Environment } from "@paddock/runtime/settings";
import { contextSettings, type SavedContext, TOKEN_SOURCES } from "./settings.ts";

const NAME = /^\w[\w.@-]{0,99}$/;
const SUFFIX = ".json";

const TYPES = new Map([
  ["token", "string"],
  ...Object.entries(contextSettings).map(
    ([key, { placeholder }]) => [key, placeholder ? "string" : "boolean"] as const,
  ),
]);

/** A file for each context, so that commands that run at once lose none of each other's work. */
export class ContextStore {
  readonly #dir: string;
  readonly #currentFile: string;

  constructor({ XDG_CONFIG_HOME: xdg, HOME: home }: Environment) {
    const base = xdg && isAbsolute(xdg) ? xdg : join(home || homedir(), ".config");
    this.#dir = join(base, "paddock", "contexts");
    this.#currentFile = join(base, "paddock", "current-context");
  }

  names(): string[] {
    const files = existsSync(this.#dir) ? readdirSync(this.#dir) : [];
    const names = files.flatMap((file) =>
      file.endsWith(SUFFIX) ? file.slice(0, -SUFFIX.length) : [],
    );
    return names.filter((name) => NAME.test(name)).sort();
  }

  has(name: string): boolean {
    return existsSync(this.#fileOf(name));
  }

  read(name: string): SavedContext {
    const file = this.#existingFileOf(name);
    return parse(file, readSecret("the context", file));
  }

  write(name: string, context: SavedContext): void {
    writePrivately(this.#fileOf(name), `${JSON.stringify(context, undefined, 2)}\n`);
  }

  remove(name: string): void {
    const file = this.#existingFileOf(name);
    if (this.current() === name) this.use(undefined);
    rmSync(file);
  }

  current(): string | undefined {
    if (!existsSync(this.#currentFile)) return undefined;
    return readSecret("the file", this.#currentFile).trim() || undefined;
  }

  use(name: string | undefined): void {
    if (name === undefined) return rmSync(this.#currentFile, { force: true });
    this.read(name);
    writePrivately(this.#currentFile, `${name}\n`);
  }

  #fileOf(name: string): string {
    if (NAME.test(name)) return join(this.#dir, name + SUFFIX);
    throw new UsageError(
      `${JSON.stringify(name)} cannot name a context: use up to 100 letters, digits and _.@-`,
    );
  }

  #existingFileOf(name: string): string {
    if (this.has(name)) return this.#fileOf(name);
    const others = this.names().join(", ");
    const advice = others ? `choose from ${others}` : "save one with `paddock context set`";
    throw new UsageError(`there is no context "${name}": ${advice}`);
  }
}

/** No error quotes the file, which may hold a token. */
function parse(file: string, text: string): SavedContext {
  const refuse = (problem: string) => new UsageError(`${file}: ${problem}: mend or remove it`);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw refuse("is not JSON");
  }
  if (typeof json !== "object" || !json || Array.isArray(json)) throw refuse("is not an object");
  for (const [key, value] of Object.entries(json)) {
    const type = TYPES.get(key);
    if (type === undefined) throw refuse(`has the unknown key ${JSON.stringify(key)}`);
    if (typeof value !== type) throw refuse(`${key} must be a ${type}`);
  }
  const sources = TOKEN_SOURCES.filter((key) => key in json);
  if (sources.length > 1) throw refuse(`has both ${sources.join(" and ")}`);
  return json;
}

function writePrivately(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush: true });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
