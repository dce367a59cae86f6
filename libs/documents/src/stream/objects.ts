import { createReadStream } from "node:fs";
import { encodingOf } from "@paddock/runtime/encoding";
import { unreadable } from "../files.ts";
import { type Problems, SyntaxFault } from "../problems.ts";
import { JsonSplitter } from "./json.ts";
import type { JsonMap, Splitter } from "./lists.ts";
import { YamlSplitter } from "./yaml.ts";

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const JSON_START = /^\s*(?:\[\s*)?(?:\{\s*(?:["}]|$)|\]|$)/;
/** Enough of a file's start to tell JSON from YAML. */
const SNIFFED_CHARACTERS = 1024;

/** Opens a command's FILE argument, where `-` is standard input. Reading throws a `UsageError`. */
export function streamInput(path: string): { file: string; chunks: AsyncIterable<Uint8Array> } {
  const file = path === "-" ? "stdin" : path;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    try {
      yield* path === "-" ? process.stdin : createReadStream(path);
    } catch (error) {
      throw unreadable(file, error);
    }
  }
  return { file, chunks: chunks() };
}

/**
 * The objects in a JSON or YAML file of any size, such as the output of `kubectl get`, holding only
 * a few at a time. It stops at the first error, so if `problems` has failed they were not all there is.
 */
export async function* streamObjects(chunks: Chunks, problems: Problems): AsyncGenerator<JsonMap> {
  let splitter: Splitter | undefined;
  const choose = (start: string): Splitter =>
    JSON_START.test(start) ? new JsonSplitter() : new YamlSplitter(problems);
  let start = "";
  try {
    for await (const text of decoded(chunks)) {
      if (splitter) yield* splitter.push(text);
      else if ((start += text).length >= SNIFFED_CHARACTERS)
        yield* (splitter = choose(start)).push(start);
    }
    if (!splitter) yield* (splitter = choose(start)).push(start);
    yield* splitter.end();
  } catch (error) {
    if (!(error instanceof SyntaxFault)) throw error;
    problems.error(error.line, "", error.message);
  }
}

/** A byte that is not text becomes U+FFFD, as in kubectl: one in an annotation spoils no dump. */
async function* decoded(chunks: Chunks): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let start = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (decoder) {
      yield decoder.decode(chunk, { stream: true });
    } else if ((start = Buffer.concat([start, chunk])).length >= 2) {
      if (start[0] === 0x1f && start[1] === 0x8b) {
        throw new SyntaxFault(1, "is compressed: pipe it through gunzip, and read standard input");
      }
      decoder = new TextDecoder(encodingOf(start));
      yield decoder.decode(start, { stream: true });
    }
  }
  yield decoder?.decode() ?? start.toString();
}
