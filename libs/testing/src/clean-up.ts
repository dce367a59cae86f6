import { onTestFinished } from "vitest";

type Action = () => Promise<void> | void;

const afterFile: Action[] = [];

/** Runs when the test ends, latest first; or, if called from `beforeAll`, when the file ends. */
export function cleanUp(action: Action): void {
  try {
    onTestFinished(action);
  } catch {
    afterFile.push(action);
  }
}

export async function cleanUpFile(): Promise<void> {
  for (const action of afterFile.splice(0).toReversed()) await action();
}
