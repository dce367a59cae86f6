import { type Reason, refuse, type Refused } from "./refusals.ts";

/** An error has about a kilobyte in which to list them. */
const FAULTS_LISTED = 5;

export interface Source {
  readonly file: string;
  /** Zero if unknown. */
  readonly line: number;
}

/** Something from a request, by its place in the request and in the user's files. */
export interface Placed {
  readonly index: number;
  readonly source?: Source | undefined;
}

export function placeOf({ index, source }: Placed): string {
  if (!source?.file) return `object ${index + 1}`;
  return source.line > 0 ? `${source.file}:${source.line}` : source.file;
}

/** Collects what is wrong with a request, so that one answer reports it all. */
export class Faults {
  readonly #lines: string[] = [];
  #first: { reason: Reason; source: Source | undefined } | undefined;
  #count = 0;

  add(reason: Reason, at: Placed, problem: string): void {
    this.#first ??= { reason, source: at.source };
    if (++this.#count <= FAULTS_LISTED) this.#lines.push(`${placeOf(at)}: ${problem}`);
  }

  get refusal(): Refused | undefined {
    if (!this.#first) return undefined;
    const { reason, source } = this.#first;
    const unlisted = this.#count - this.#lines.length;
    const lines = unlisted > 0 ? [...this.#lines, `and ${unlisted} more`] : this.#lines;
    return refuse(
      reason,
      lines.join("\n"),
      source && { file: source.file, line: `${source.line}` },
    );
  }
}
