/** The choice that `word` is probably a misspelling of. */
export function likelyWord(word: string, choices: Iterable<string>): string | undefined {
  const typed = simplify(word);
  let best: string | undefined;
  let bestDistance = typed.length <= 4 ? 2 : 3;
  for (const choice of choices) {
    const wanted = simplify(choice);
    if (Math.abs(wanted.length - typed.length) >= bestDistance) continue;
    const distance = editDistance(typed, wanted);
    if (distance < bestDistance) [best, bestDistance] = [choice, distance];
  }
  return best;
}

function simplify(word: string): string {
  return word.toLowerCase().replace(/[-_\s]/g, "");
}

/** Counts insertions, deletions, replacements and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  const width = b.length + 1;
  const table: number[] = [];
  const at = (i: number, j: number) => table[i * width + j] ?? Infinity;
  for (let i = 0; i <= a.length; i++) {
    for (let j = 0; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      table.push(
        i === 0 || j === 0
          ? i + j
          : Math.min(
              at(i - 1, j) + 1,
              at(i, j - 1) + 1,
              at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1),
              swapped ? at(i - 2, j - 2) + 1 : Infinity,
            ),
      );
    }
  }
  return at(a.length, b.length);
}
