import { useLayoutEffect, useReducer } from "preact/hooks";

/** A value that lives outside any component, and redraws those that use it. */
export class Store<Value> {
  #value: Value;
  readonly #listeners = new Set<() => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    if (Object.is(value, this.#value)) return;
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const { value } = store;
  useLayoutEffect(() => store.subscribe(() => redraw(undefined)), [store]);
  // It may have changed between drawing and subscribing.
  useLayoutEffect(() => {
    if (store.value !== value) redraw(undefined);
  });
  return value;
}
