/** A metric's samples in a scrape, each as its labels and `value`. */
export function samples(scrape: string, name: string): Record<string, string | number>[] {
  const lines = scrape.matchAll(new RegExp(`^${name}(?:\\{(.*)\\})? (\\S+)$`, "gm"));
  return Array.from(lines, ([, labels = "", value]) => {
    const sample: Record<string, string | number> = { value: Number(value) };
    for (const [, key = "", text = ""] of labels.matchAll(/(\w+)="([^"]*)"/g)) sample[key] = text;
    return sample;
  });
}
