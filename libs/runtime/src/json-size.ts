// A short JSON text can parse into a great deal, or nest deeper than the code that walks it can.
import { DEEPEST_NESTING, MOST_BODY_VALUES, MOST_VALUES, sizeProblem } from "./limits.ts";

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Why these texts are too much to parse together, if they are. It judges no syntax. */
export function jsonSizeProblem(
  texts: Iterable<string>,
  mostValues = MOST_VALUES,
): string | undefined {
  let [values, deepest] = [0, 0];
  for (const text of texts) {
    let depth = 0;
    for (let at = 0; at < text.length; at++) {
      const character = text.charCodeAt(at);
      if (character === QUOTE) at = endOfString(text, at);
      else if (character === COMMA) values++;
      else if (character === CLOSE_LIST || character === CLOSE_OBJECT) depth--;
      else if (character === OPEN_LIST || character === OPEN_OBJECT) {
        values++;
        if (++depth > deepest) deepest = depth;
      }
    }
  }
  return (
    sizeProblem(deepest, DEEPEST_NESTING, "levels of nesting") ??
    sizeProblem(values, mostValues, "values")
  );
}

/** The same for an HTTP body, or another program's reply. */
export function bodySizeProblem(text: string): string | undefined {
  return jsonSizeProblem([text], MOST_BODY_VALUES);
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}
