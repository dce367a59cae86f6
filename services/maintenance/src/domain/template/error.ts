const LONGEST_MESSAGE = 1000;

/** A template that does not parse, or cannot be rendered. */
export class TemplateError extends Error {
  override readonly name = "TemplateError";
  /** Within the template, from 1. */
  readonly line: number;

  constructor(line: number, message: string) {
    // A message may quote a word of any length, and say what is wrong before it or after it.
    const half = LONGEST_MESSAGE / 2;
    const isLong = message.length > LONGEST_MESSAGE;
    super(isLong ? `${message.slice(0, half)}…${message.slice(-half)}` : message);
    this.line = line;
  }
}

/** Thrown where the line is not known. {@link atLine} supplies it. */
export class Fault extends Error {}

export function atLine<Result>(line: number, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof Fault ? new TemplateError(line, error.message) : error;
  }
}
