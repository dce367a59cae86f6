import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf, messageOf, UsageError } from "@paddock/runtime/errors";
import { LONGEST_BACKUP_LINE, overLimit } from "@paddock/runtime/limits";
import { BACKUP_FORMAT, type BackupEntry, Contents, isTrailer, parseLine } from "./format.ts";

/** A wrong bit or a stray last byte makes the packed data seem to go on, so these look the same. */
const CUT_SHORT = "the backup is cut short, is damaged, or has had a byte added at its end";

/** Reads a backup once, from its start to its end, a line at a time. */
export class BackupReader {
  readonly entries: readonly BackupEntry[];
  readonly #lines: AsyncGenerator<string, undefined>;

  private constructor(entries: readonly BackupEntry[], lines: AsyncGenerator<string, undefined>) {
    this.entries = entries;
    this.#lines = lines;
  }

  static async open(input: Readable): Promise<BackupReader> {
    const lines = linesOf(input);
    const { value: first = "" } = await lines.next();
    const complaint = `this is not a backup in the format ${BACKUP_FORMAT}`;
    return new BackupReader(parseLine(Contents, first, complaint).services, lines);
  }

  /** The lines of the next entry. */
  async *dump(): AsyncGenerator<string> {
    for (;;) {
      const { value: line } = await this.#lines.next();
      if (line === undefined) throw new UsageError(CUT_SHORT);
      yield line;
      if (isTrailer(line)) return;
    }
  }

  async skipDump(): Promise<void> {
    const lines = this.dump();
    while (!(await lines.next()).done);
  }

  /** The checksum comes last, so nothing that was read can be trusted before this. */
  async finish(): Promise<void> {
    if (!(await this.#lines.next()).done) throw new UsageError("the backup goes on past its end");
  }

  /** Reads the rest. Damage shows first as nonsense, and only the checksum tells the cause. */
  async findDamage(): Promise<void> {
    while (!(await this.#lines.next()).done);
  }
}

async function* linesOf(input: Readable): AsyncGenerator<string, undefined> {
  const decoder = new TextDecoder();
  let partial = "";
  // A failure of either stream is thrown by the loop.
  const unpacked: AsyncIterable<Buffer> = pipeline(input, createGunzip(), () => undefined);
  try {
    for await (const chunk of unpacked) {
      const [end = "", ...later] = decoder.decode(chunk, { stream: true }).split("\n");
      partial += end;
      if (partial.length > LONGEST_BACKUP_LINE)
        throw new Error(`a line ${overLimit(LONGEST_BACKUP_LINE, "characters")}`);
      for (const start of later) {
        yield partial;
        partial = start;
      }
    }
  } catch (cause) {
    throw new UsageError(describeDamage(cause), { cause });
  }
  if (partial !== "") yield partial;
}

function describeDamage(cause: unknown): string {
  const [code, message] = [codeOf(cause), messageOf(cause)];
  if (code === "Z_BUF_ERROR") return CUT_SHORT;
  if (message === "incorrect header check") {
    return "this is not a backup as `paddock backup` writes it: it has been unpacked, saved as text or mixed with other output, or is another file";
  }
  return code === "Z_DATA_ERROR"
    ? `the backup is damaged (${message})`
    : `cannot read the backup: ${message}`;
}
