const GENERATION_SIZE = 4096;

/**
 * Lets equal values share one object. It remembers two generations, so it stays bounded however
 * many values come and go, and forgetting one costs only a second copy.
 */
export class Interner<Value> {
  #recent = new Map<string, Value>();
  #older = new Map<string, Value>();

  get(key: string, make: () => Value): Value {
    const known = this.#recent.get(key);
    if (known !== undefined) return known;
    const value = this.#older.get(key) ?? make();
    if (this.#recent.size >= GENERATION_SIZE) {
      this.#older = this.#recent;
      this.#recent = new Map();
    }
    this.#recent.set(key, value);
    return value;
  }
}

const texts = new Interner<string>();
const documents = new Interner<unknown>();

export function sharedText(text: string): string {
  return texts.get(text, () => text);
}

/** A shared copy, so that later changes to the caller's manifest reach no record. */
export function sharedJson<Value extends object>(value: Value): Value {
  const text = JSON.stringify(value);
  return documents.get(text, () => JSON.parse(text)) as Value;
}
