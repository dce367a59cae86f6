import { LONGEST_ALIAS_EXPANSION } from "@paddock/runtime/limits";
import { Composer, type Composition } from "./compose.ts";
import { countLineEnds, decode, normalize } from "./decode.ts";
import { Field } from "./field.ts";
import type { ScalarNode } from "./nodes.ts";
import { type Problems, SyntaxFault } from "./problems.ts";
import { inBatches, Parser, parseTogether, splitDocuments } from "./syntax.ts";

export interface ReadOptions {
  /** Makes a repeated key an error. Otherwise it is a warning, and the last value wins. */
  readonly uniqueKeys?: boolean;
}

/** Reads one file, and the YAML held in its values, within one set of bounds. */
export class Reader {
  readonly #problems: Problems;
  readonly #parser = new Parser();
  readonly #shared: Composition;

  constructor(problems: Problems, { uniqueKeys = false }: ReadOptions = {}) {
    this.#problems = problems;
    this.#shared = {
      spareWeight: LONGEST_ALIAS_EXPANSION,
      repeated(key, earlier) {
        const message = `repeats the key on line ${earlier.line}`;
        if (uniqueKeys) problems.error(key.line, "", message);
        else problems.warn(key.line, "", `${message}, whose value is lost`);
      },
    };
  }

  *file(bytes: Uint8Array): Generator<Field> {
    const text = this.#attempt(() => decode(bytes));
    yield* this.#documents(text ?? "", (line) => line);
  }

  /** A piece of a file that is already decoded. */
  text(text: string, firstLine: number): Generator<Field> {
    return this.#documents(text, (line) => firstLine + line - 1);
  }

  /** Only the lines of a `|` block can be told apart; other values are placed at their start. */
  embedded(value: ScalarNode): Generator<Field> {
    const text = normalize(value.text);
    return this.#documents(text, (line) => value.line + (value.literal ? line - 1 : 0));
  }

  *#documents(text: string, placeLine: (line: number) => number): Generator<Field> {
    let linesBefore = 0;
    const placeInPiece = (line: number): number => placeLine(linesBefore + line);
    for (const batch of inBatches(splitDocuments(text))) {
      const together = parseTogether(batch);
      for (const piece of together ? [together.source] : batch) {
        const parsed = together ?? this.#attempt(() => this.#parser.parse(piece), placeInPiece);
        if (parsed) yield* this.#compose(new Composer(parsed, placeInPiece, this.#shared));
        linesBefore += countLineEnds(piece);
      }
    }
  }

  *#compose(composer: Composer): Generator<Field> {
    while (composer.nextDocument()) {
      const root = this.#attempt(() => composer.root());
      const document = root && new Field(this.#problems, root);
      if (document?.present) yield document;
    }
  }

  #attempt<Result>(step: () => Result, placeLine = (line: number) => line): Result | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof SyntaxFault)) throw error;
      this.#problems.error(placeLine(error.line), "", error.message);
      return undefined;
    }
  }
}

/**
 * The objects in a YAML or JSON file, as kubectl would find them: empty documents are skipped and
 * a `*List` gives its items. Documents are parsed as they are asked for, so `problems` is complete
 * only after the last.
 */
export function* readObjects(
  bytes: Uint8Array,
  problems: Problems,
  options?: ReadOptions,
): Generator<Field> {
  for (const document of new Reader(problems, options).file(bytes)) yield* objectsIn(document);
}

export function* objectsIn(document: Field): Generator<Field> {
  const kind = document.get("kind").scalar?.value;
  const items = document.get("items");
  // A kind may end in "List" and be no list, as AllowList does.
  if (kind === "List" || (typeof kind === "string" && kind.endsWith("List") && items.node)) {
    for (const item of items.items()) yield* objectsIn(item);
  } else {
    yield document;
  }
}
