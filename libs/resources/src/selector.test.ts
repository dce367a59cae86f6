import { damaged } from "@paddock/testing";
import fc from "fast-check";
import { assert, expect, test } from "vitest";
import { formatSelector, matchesSelector, parseSelector, SelectorError } from "./index.ts";

function parse(text) {
  const selector = parseSelector(text);
  assert(!(selector instanceof SelectorError), text);
  return selector;
}

const labels = { zone: "a", gpus: "8", blank: "", in: "notin", big: "9007199254740993" };

test.each([
  ["", true],
  ["zone=a", true],
  ["zone==b", false],
  ["zone!=a", false],
  ["rack!=a", true],
  ["zone in (b, a)", true],
  ["zone notin (b, a)", false],
  ["rack notin (a)", true],
  ["zone,!rack", true],
  ["zone,rack", false],
  ["blank=", true],
  ["rack=", false],
  ["blank in ()", true],
  ["in in (notin)", true],
  ["gpus>7,gpus<9", true],
  ["gpus>8", false],
  ["gpus<8", false],
  ["zone<1", false],
  ["blank<1", false],
  ["big>9007199254740992", true],
  ["constructor", false],
  ["!toString", true],
])("%j matches: %s", (text, want) => {
  expect(matchesSelector(parse(text), labels)).toBe(want);
});

test.each([
  ["a,", "expected a label key, found the end"],
  ["a b", 'after "a", found "b"'],
  ["a=b c", 'expected "," or the end, found "c"'],
  ["!a=b", 'found "="'],
  ["a in b", 'expected "("'],
  ["a in (b", 'expected "," or ")"'],
  ["a>1.5", "needs a whole number"],
  ["a>9223372036854775808", "needs a whole number"],
  ["a=b/c", 'the value "b/c" must'],
  ["-a", 'the key "-a" must'],
])("%j is refused", (text, message) => {
  expect(parseSelector(text)).toEqual(new SelectorError(expect.stringContaining(message)));
});

test("equal selectors have one text", () => {
  for (const text of ["b in (y,x,y), a==1, c>07", "c > 7,a in (1),b in (x,y),a=1"]) {
    expect(formatSelector(parse(text))).toBe("a=1,b in (x,y),c>7");
  }
});

test("any text is refused, or keeps its meaning through its canonical form", () => {
  const keys = fc.constantFrom("a", "in", "notin", "constructor", "example.com/a");
  const tails = fc.stringMatching(
    /^(| ?(=|==|!=) ?(1|x|in)?| (in|notin) ?\((1|2|x|in)?(, ?(1|2|x)?){0,3}\)| ?[<>] ?(0?[12]|9{18,19}))$/,
  );
  const requirement = fc.oneof(
    { arbitrary: fc.tuple(keys, tails).map((parts) => parts.join("")), weight: 5 },
    keys.map((key) => `!${key}`),
  );
  const texts = damaged(
    fc.array(requirement, { maxLength: 4 }).map((all) => all.join()),
    [" ", " in ", ..."! = ( ) , < > / - . a 1".split(" ")],
  );
  const labelSets = fc.dictionary(keys, fc.constantFrom("", "1", "2", "x"));
  let accepted = 0;
  fc.assert(
    fc.property(texts, labelSets, (text, someLabels) => {
      const selector = parseSelector(text);
      if (selector instanceof SelectorError) return;
      accepted++;
      const again = parse(formatSelector(selector));
      expect(formatSelector(again)).toBe(formatSelector(selector));
      expect(matchesSelector(again, someLabels)).toBe(matchesSelector(selector, someLabels));
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(accepted).toBeGreaterThan(500);
});

test("a very long text is read, or refused in a few words", () => {
  const values = Array.from({ length: 20_000 }, (_, at) => at).join();
  expect(matchesSelector(parse(`gpus in (${values}),${values}`), labels)).toBe(false);
  for (const piece of ["a", "(", "!", "a.", "a=", "a>9"]) {
    expect(parseSelector(piece.repeat(200_000))).toEqual(
      new SelectorError(expect.stringMatching(/^.{1,250}$/)),
    );
  }
});
