import { LARGEST_FILE_BYTES } from "@paddock/runtime/limits";
import { TOO_LARGE } from "../limits.ts";
import { SyntaxFault } from "../problems.ts";

/** Text that waits for its end. It is all that a stream keeps, so its bound is the stream's. */
export class HeldText {
  /** Where it starts in the file. */
  line = 1;
  #text = "";

  get length(): number {
    return this.#text.length;
  }

  get text(): string {
    return this.#text;
  }

  add(text: string): void {
    this.#text += text;
    if (this.#text.length > LARGEST_FILE_BYTES) {
      throw new SyntaxFault(this.line, `starts a value that never ends, or that ${TOO_LARGE}`);
    }
  }

  take(): string {
    const text = this.#text;
    this.#text = "";
    return text;
  }
}
