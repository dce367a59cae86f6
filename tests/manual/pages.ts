import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/build/root.ts";

export interface Step {
  readonly command: string;
  /** Lines that it must print, in this order and among others. `…` stands for any text. */
  readonly shown: string[];
}

export function readPage(page: string): string {
  return readFileSync(join(ROOT, page), "utf8");
}

export function blocksOf(page: string, language: string): string[] {
  const blocks = readPage(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, "gm"));
  return Array.from(blocks, ([, text = ""]) => text);
}

/** Each line of an `sh` block, and each `$ ` line of a `console` block with its output. */
export function stepsOf(page: string): Step[] {
  const steps: Step[] = [];
  for (const block of blocksOf(page, "(?:sh|console)")) {
    for (const line of block.split("\n").filter(Boolean)) {
      if (block.startsWith("$ ") && !line.startsWith("$ ")) steps.at(-1)?.shown.push(line);
      else steps.push({ command: line.replace(/^\$ /, ""), shown: [] });
    }
  }
  return steps;
}

export function patternOf(shown: readonly string[]): RegExp {
  const lines = shown.map((line) =>
    line
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replace(/ *… */g, ".*")
      .replace(/ +/g, " +"),
  );
  return new RegExp(lines.join("[^]*"));
}
