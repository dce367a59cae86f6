import type { Clock, Run, Vertex } from "@paddock/client";
import { systemClock } from "@paddock/runtime/time";
import { describeCounts, inWords } from "@paddock/words/graph";
import { printable } from "../shared/output.ts";
import { type Output, StatusLine } from "../shared/status-line.ts";

/** Past this many lines about single objects, only the counts are shown. */
const MOST_LINES = 200;
const REDRAW_MS = 100;
const LOG_EVERY_MS = 5000;

/**
 * Shows a run as it goes: a line for each object that changes, and the counts with what is being
 * waited for. A terminal has those on one live line; a log gets them every few seconds.
 */
export class ProgressView {
  readonly #output: Output;
  readonly #status: StatusLine;
  readonly #clock: Clock;
  /** What each waiting vertex waits for, longest wait first. */
  readonly #waiting = new Map<string, string>();
  readonly #told = new Map<number, string>();
  #lines = 0;
  #text = "";
  #cancelTimer: (() => void) | undefined;

  constructor(output: Output, clock = systemClock, term?: string) {
    this.#output = output;
    this.#status = new StatusLine(output, term);
    this.#clock = clock;
  }

  update(run: Run, changed: readonly Vertex[]): void {
    const lines: string[] = [];
    for (const vertex of changed) {
      const { id, index, state, blocker } = vertex;
      if (state === "VERTEX_STATE_WAITING") this.#waiting.set(id, blocker?.message ?? "");
      else this.#waiting.delete(id);
      const news = this.#lines > MOST_LINES ? undefined : this.#newsOf(vertex);
      if (!news || news === this.#told.get(index)) continue;
      this.#told.set(index, news);
      lines.push(++this.#lines > MOST_LINES ? "(from here on, only counts)" : `${id} ${news}`);
    }
    const text = this.#describe(run);
    if (lines.length > 0) {
      if (this.#status.live) this.#status.clear();
      this.#output.write(lines.map((line) => `${printable(line)}\n`).join(""));
    }
    this.#show(text, run.state === "RUN_STATE_QUEUED" && run.blocker?.reason === "EARLIER_RUN");
  }

  outage(): void {
    this.#show("Waiting for Paddock to come back", true);
  }

  close(): void {
    this.#cancelTimer?.();
    this.#status.clear();
  }

  #newsOf({ state, outcome, blocker, failure, note }: Vertex): string | undefined {
    if (state === "VERTEX_STATE_FAILED") return `failed: ${failure?.reason}`;
    // On a terminal the live line tells of waits.
    if (state === "VERTEX_STATE_WAITING" && !this.#status.live)
      return `waiting: ${blocker?.message}`;
    if (state !== "VERTEX_STATE_SUCCEEDED" || outcome === "OUTCOME_UNCHANGED") return undefined;
    return (inWords(outcome) || "done") + (note && `: ${note}`);
  }

  #describe({ state, blocker, progress }: Run): string {
    if (state === "RUN_STATE_QUEUED") return blocker ? `Queued: ${blocker.message}` : "Queued";
    const { total = 0, succeeded = 0, failed = 0, skipped = 0, cancelled = 0 } = progress ?? {};
    const done = `${succeeded + failed + skipped + cancelled}/${total} done`;
    const [first] = this.#waiting;
    const details = first
      ? `${this.#waiting.size} waiting, ${first.join(": ")}`
      : describeCounts(progress);
    return [state === "RUN_STATE_CANCELLING" && "Cancelling", done, details]
      .filter(Boolean)
      .join("; ");
  }

  #show(text: string, atOnce: boolean): void {
    this.#text = text;
    if (atOnce) this.#status.show(text);
    this.#cancelTimer ??= this.#clock.after(this.#status.live ? REDRAW_MS : LOG_EVERY_MS, () => {
      this.#cancelTimer = undefined;
      this.#status.show(this.#text);
    });
  }
}
