import { parseSelector, type Selector, SelectorError } from "@paddock/resources";

/** For a selector that was checked before it was stored. */
export function storedSelector(text: string): Selector {
  const selector = parseSelector(text);
  if (selector instanceof SelectorError) throw new Error(`a stored selector: ${selector.message}`);
  return selector;
}
