import { messageOf, OperatorError } from "@paddock/runtime/errors";
import { sleep, systemClock } from "@paddock/runtime/time";
import { printable } from "../shared/output.ts";

const POLL_MS = 100;
const PATIENCE_MS = 90_000;

/** Tells the story, and says nothing is so until it has seen it. */
export class Narrator {
  readonly #pauseMs: number;
  readonly #signal: AbortSignal;
  #scenes = 0;
  checks = 0;

  constructor(pauseMs: number, signal: AbortSignal) {
    this.#pauseMs = pauseMs;
    this.#signal = signal;
  }

  async scene(text: string): Promise<void> {
    if (this.#scenes > 0) await this.#rest(this.#pauseMs);
    this.#print(`\n${++this.#scenes}. ${text}`);
  }

  /** The command that does the same. */
  command(line: string): void {
    this.show([`$ ${line}`]);
  }

  show(lines: readonly string[]): void {
    for (const line of lines) this.#print(`   ${printable(line)}`);
  }

  /** Waits until `look` gives something, and then says `claim`. */
  async check<Found>(
    claim: string,
    look: () => Promise<Found | false | undefined> | Found | false | undefined,
  ): Promise<Found> {
    const giveUpAtMs = systemClock.now() + PATIENCE_MS;
    for (;;) {
      const found = await Promise.resolve()
        .then(look)
        .catch((cause: unknown) => {
          this.#signal.throwIfAborted();
          throw new OperatorError(
            printable(`the demo could not check "${claim}": ${messageOf(cause)}`),
            { cause },
          );
        });
      if (found !== false && found !== undefined) {
        this.checks++;
        this.show([`✓ ${claim}`]);
        return found;
      }
      if (systemClock.now() > giveUpAtMs)
        throw new OperatorError(printable(`the demo expected this, and did not see it: ${claim}`));
      await this.#rest(POLL_MS);
    }
  }

  async #rest(ms: number): Promise<void> {
    await sleep(systemClock, ms, this.#signal);
    this.#signal.throwIfAborted();
  }

  #print(line: string): void {
    process.stdout.write(`${line}\n`);
  }
}
