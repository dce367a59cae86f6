import type { Readable } from "node:stream";

const KEPT_CHARACTERS = 16_384;

/** Drains a stream, and gives a function that returns the end of what it has carried. */
export function tailOf(stream: Readable | null): () => string {
  let tail = "";
  stream?.setEncoding("utf8").on("data", (chunk: string) => {
    tail = (tail + chunk).slice(-KEPT_CHARACTERS);
  });
  return () => tail;
}

/** The last few lines, which is where programs say why they failed, as one line. */
export function lastWords(output: string): string {
  const lines = output.split("\n").map((line) => line.trim());
  return lines.filter(Boolean).slice(-2).join(" ") || "no output";
}
