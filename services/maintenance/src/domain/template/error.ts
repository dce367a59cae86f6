/** A template that does not parse, or cannot be rendered. */
export class TemplateError extends Error {
  override readonly name = "TemplateError";
  /** Within the template, from 1. */
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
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
