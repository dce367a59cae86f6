// A template runs on the event loop, so neither a loop nor a doubling text may go on for long.
import { LIMITS } from "../limits.ts";
import { Fault } from "./error.ts";

/** What one rendering may still do. Whatever takes time or memory must spend some of it first. */
export class Allowance {
  #steps = 0;
  readonly #made = textMeter();
  readonly #read = textMeter();

  step(count = 1): void {
    this.#steps += count;
    if (this.#steps > LIMITS.templateSteps)
      throw new Fault(`it takes more than ${LIMITS.templateSteps} steps`);
  }

  /** Counts what is printed, or comes from a function or a method. */
  made<Result>(value: Result): Result {
    if (typeof value === "string") this.#made(value);
    return value;
  }

  /** Counts an argument, since a function may go through all of it and give little. */
  read<Result>(value: Result): Result {
    if (typeof value === "string") this.#read(value);
    return value;
  }
}

/** Gives a function that passes texts through until together they are too long. */
export function textMeter(): (text: string) => string {
  let characters = 0;
  return (text) => {
    characters += text.length;
    if (characters > LIMITS.templateCharacters)
      throw new Fault(`it handles more than ${LIMITS.templateCharacters} characters`);
    return text;
  };
}
