import fc from "fast-check";

/**
 * Texts for a parser: well-formed ones, the same with slips that cut characters or put in one of
 * the grammar's `pieces`, and noise. Noise alone seldom gets past a parser's first step.
 */
export function damaged(
  texts: fc.Arbitrary<string>,
  pieces: readonly string[],
): fc.Arbitrary<string> {
  const piece = fc.constantFrom(...pieces, "\0", "\n", "\u00A0", "é", "😀", "\uD800");
  const slips = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.option(piece, { nil: "" })), {
    minLength: 1,
    maxLength: 3,
  });
  const slipped = fc.tuple(texts, slips).map(([whole, all]) =>
    all.reduce((text, [place, cut, added]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + added + text.slice(at + cut);
    }, whole),
  );
  return fc.oneof(
    { arbitrary: texts, weight: 4 },
    { arbitrary: slipped, weight: 4 },
    fc.string({ unit: piece }),
    fc.string({ unit: "binary" }),
  );
}
