export const SURFACE_FILE = "surface.tsv";

/** A trait that asks something of users. Any other offers them something. */
const DEMAND = /^needs /;

/**
 * What programs rely on: subjects, such as a flag or an argument, each with its traits. A later
 * version keeps every subject and every offer, and adds no demand to a subject that was released.
 */
export class Surface {
  readonly #traits = new Map<string, Set<string>>();

  static parse(text: string): Surface {
    const surface = new Surface();
    for (const line of text.split(/\r?\n/).filter(Boolean)) {
      const [subject, ...traits] = line.split("\t");
      surface.add(subject!, ...traits);
    }
    return surface;
  }

  add(subject: string, ...traits: string[]): void {
    this.#traits.set(subject, new Set([...(this.#traits.get(subject) ?? []), ...traits]));
  }

  /** A line for each subject, with its traits after tabs. */
  toString(): string {
    const lines = [...this.#traits].map(([subject, traits]) => [subject, ...[...traits].sort()]);
    return lines
      .map((line) => `${line.join("\t")}\n`)
      .sort()
      .join("");
  }

  /** One line for each way in which this would break a program that was written for `released`. */
  breaksOf(released: Surface): string[] {
    return [...released.#traits].flatMap(([subject, before]) => {
      const now = this.#traits.get(subject);
      if (!now) return [`${subject}: is gone`];
      const lost = [...before].filter((trait) => !DEMAND.test(trait) && !offers(now, trait));
      const asked = [...now].filter((trait) => DEMAND.test(trait) && !before.has(trait));
      return [
        ...lost.map((trait) => `${subject}: no longer ${trait}`),
        ...asked.map((trait) => `${subject}: now ${trait}`),
      ];
    });
  }
}

function offers(traits: ReadonlySet<string>, trait: string): boolean {
  const wider = [
    trait.startsWith("takes ") && "takes anything",
    trait.startsWith('takes "') && "takes string",
    trait === "takes integer" && "takes number",
  ];
  return traits.has(trait) || wider.some((other) => other && traits.has(other));
}
