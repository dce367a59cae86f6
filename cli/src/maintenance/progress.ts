import { stripVTControlCharacters } from "node:util";
import { Hold, type MaintenanceRequest } from "@paddock/api/maintenance";
import { toYaml } from "@paddock/documents";
import { describeProgress } from "@paddock/words/maintenance";
import type { OutputFormat } from "../shared/options.ts";
import { printable, printableLines, toJson } from "../shared/output.ts";
import { type Output, StatusLine } from "../shared/status-line.ts";
import { describeBlocker } from "./describe.ts";

const OWN_PACE = ["MAX_UNAVAILABLE", "WAVE", "TURN"];

export type Streams = Readonly<Record<"stdout" | "stderr", Output>>;

/** What `--wait` and `--exec` show: results on stdout, above a line of progress on stderr. */
export class RolloutView {
  readonly #streams: Streams;
  readonly #format: OutputFormat;
  /** This process's name, if it works on the nodes. */
  readonly #worker: string | undefined;
  readonly #line: StatusLine;
  /** What each node that is under way waits for. */
  readonly #waits = new Map<string, string>();
  /** The attempt of each node whose result has been printed. */
  readonly #reported = new Map<string, number>();
  readonly #failed = new Map<string, number>();
  #status = "";
  #first = true;

  constructor(streams: Streams, format: OutputFormat, worker: string | undefined) {
    this.#streams = streams;
    this.#format = format;
    this.#worker = worker;
    this.#line = new StatusLine(streams.stderr);
  }

  update(request: MaintenanceRequest, changed: readonly Hold[]): void {
    for (const hold of changed) {
      this.#noteWait(hold);
      if (this.#worker || request.work?.runObjects) this.#showOutcome(hold);
      else this.#showDrained(hold);
    }
    this.#first = false;
    const [wait] = this.#waits.values();
    const detail = describeBlocker(request) ?? wait ?? this.#hint(request);
    this.#show(describeProgress(request) + (detail ? `; ${detail}` : ""));
  }

  /** A line of a command's output. */
  relay(node: string, line: string, from: keyof Streams): void {
    // Colours would be shown as escapes.
    const text = `${node} | ${printableLines(stripVTControlCharacters(line))}\n`;
    this.#write(this.#format === "table" ? from : "stderr", text);
  }

  outage(): void {
    this.#show("Waiting for Paddock to come back");
  }

  close(): void {
    this.#status = "";
    this.#line.clear();
  }

  #noteWait({ node, blocker, assignment }: Hold): void {
    if (blocker && !OWN_PACE.includes(blocker.reason)) {
      const { message } = blocker;
      this.#waits.set(node, message.startsWith(`${node} `) ? message : `${node}: ${message}`);
    } else if (assignment && !assignment.worker.startsWith(`${this.#worker}#`)) {
      this.#waits.set(node, `${node} is in the hands of ${assignment.worker}`);
    } else {
      this.#waits.delete(node);
    }
  }

  #hint({ progress, work }: MaintenanceRequest): string | undefined {
    const stalled =
      progress && progress.drained > 0 && progress.draining === 0 && progress.queued > 0;
    return stalled && !this.#worker && !work?.runObjects
      ? "the rest wait for `paddock maintenance complete NODE`"
      : undefined;
  }

  /** A reader acts on each name, so a node that is back in service is not printed. */
  #showDrained(hold: Hold): void {
    if (hold.phase === "HOLD_PHASE_DRAINED" && isNews(this.#reported, hold)) {
      this.#result(hold, hold.node);
    } else if (hold.failure && isNews(this.#failed, hold)) {
      this.#write("stderr", `${printable(`${hold.node} failed: ${hold.failure.message}`)}\n`);
    }
  }

  #showOutcome(hold: Hold): void {
    const { node, failure, completion, phase } = hold;
    if (phase === "HOLD_PHASE_VERIFYING") return;
    if (failure) {
      if (isNews(this.#failed, hold)) this.#result(hold, `${node} failed: ${failure.message}`);
    } else if (completion && isNews(this.#reported, hold) && !this.#first) {
      this.#result(hold, `${node} done`);
    }
  }

  #result(hold: Hold, text: string): void {
    const value = Hold.toJSON(hold);
    if (this.#format === "yaml") this.#write("stdout", `---\n${toYaml(value)}`);
    else this.#write("stdout", `${this.#format === "json" ? toJson(value) : printable(text)}\n`);
  }

  #show(status: string): void {
    this.#status = status;
    this.#line.show(status);
  }

  #write(stream: keyof Streams, text: string): void {
    if (this.#line.live) this.#line.clear();
    this.#streams[stream].write(text);
    if (this.#line.live) this.#line.show(this.#status);
  }
}

function isNews(seen: Map<string, number>, { node, attempt }: Hold): boolean {
  if (seen.get(node) === attempt) return false;
  seen.set(node, attempt);
  return true;
}
