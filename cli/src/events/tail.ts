import { EventMetadata } from "@paddock/api/common";
import { type CallOptions, type Paddock, PaddockError } from "@paddock/client";
import { toYaml } from "@paddock/documents";
import { typeFilter } from "@paddock/events/subscriber";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { timestamp } from "@paddock/words";
import { withPaddock } from "../shared/connect.ts";
import { interruptible } from "../shared/interrupt.ts";
import type { OutputFormat, OutputOptions, ServerOptions } from "../shared/options.ts";
import { note, printable, toJson, write } from "../shared/output.ts";
import { EVENT_TYPES } from "./generated/types.ts";
import { EVENT_SERVICES, type EventService } from "./services.ts";
import { type Shown, SOURCES } from "./sources.ts";

export interface TailOptions extends OutputOptions, ServerOptions {
  readonly service?: EventService;
  readonly fromStart?: boolean;
  readonly sinceCursor?: string;
  readonly type?: string[];
  readonly limit?: number;
}

type Streams = Map<EventService, AsyncGenerator<Shown | undefined>>;

/** Rows are printed as they come, so the widths are fixed, and a longer cell pushes the rest on. */
const COLUMNS = { TIME: 20, ID: 18, TYPE: 20, TRACE: 32, SUBJECT: 36, DETAILS: 0 };

export async function tail(options: TailOptions): Promise<void> {
  const { output, sinceCursor, limit = Infinity } = options;
  const wants = typeFilter(options.type);
  warnOfUnknownTypes(options);
  const cursor = options.fromStart ? "earliest" : sinceCursor;
  let state: "starting" | "following" | "reconnecting" = "starting";
  const onRetry = () => {
    if (state !== "following") return;
    state = "reconnecting";
    note("Lost the connection to Paddock; the events will follow when it is back.");
  };

  await interruptible((signal) =>
    withPaddock(options, async (paddock) => {
      const call = { signal, onRetry };
      let services = options.service ? [options.service] : [...EVENT_SERVICES];
      if (sinceCursor && services.length > 1) services = await onlyOne(paddock, services, call);
      const streams = await open(paddock, services, cursor, call);
      if (output === "table") await write(row(Object.keys(COLUMNS)));
      state = "following";

      let printed = 0;
      const pump = async (stream: AsyncIterable<Shown | undefined>) => {
        for await (const shown of stream) {
          state = "following";
          if (!shown || !wants(shown.metadata.type)) continue;
          if (++printed <= limit) await write(format(output, shown));
          if (printed >= limit) return;
        }
      };
      // Closing the client ends the other streams.
      await Promise.race([...streams.values()].map(pump));
    }),
  );
}

/** Only a warning, since a newer server may have more types. */
function warnOfUnknownTypes({ type: patterns = [], service }: TailOptions): void {
  const known = EVENT_TYPES.filter((type) => !service || type.startsWith(`paddock.${service}.`));
  for (const pattern of patterns) {
    if (known.some(typeFilter([pattern]))) continue;
    const kind = service ? `${service} event` : "event";
    note(`warning: --type "${pattern}" matches no ${kind} type that this command knows`);
  }
}

/** Starts a watch on each of these services that the server has, and on one at least. */
async function open(
  paddock: Paddock,
  services: readonly EventService[],
  cursor: string | undefined,
  call: CallOptions,
): Promise<Streams> {
  const streams: Streams = new Map(
    services.map((name) => [name, SOURCES[name](paddock, cursor, call)]),
  );
  const unreachable = new Map<EventService, PaddockError>();
  const starts = [...streams].map(async ([name, stream]) => {
    try {
      await stream.next();
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      if (error.code === "UNAVAILABLE") unreachable.set(name, error);
      else if (error.code !== "UNIMPLEMENTED") throw error;
      streams.delete(name);
    }
  });
  await Promise.all(starts);
  if (streams.size === 0) {
    const [error] = unreachable.values();
    throw error ?? new OperatorError(`the server has no ${services.join(" or ")} service`);
  }
  for (const [name, { message }] of unreachable) note(`warning: no ${name} events: ${message}`);
  return streams;
}

/** Each service numbers its own events, so a cursor makes sense to only one. */
async function onlyOne(paddock: Paddock, services: EventService[], call: CallOptions) {
  const streams = await open(paddock, services, undefined, call);
  for (const stream of streams.values()) await stream.return(undefined);
  const present = [...streams.keys()];
  if (present.length === 1) return present;
  throw new UsageError(
    `--since-cursor needs the --service that it came from: ${present.join(" or ")}`,
  );
}

function format(output: OutputFormat, shown: Shown): string {
  if (output === "table") {
    const { time, id, type, traceparent, subject } = shown.metadata;
    const shortType = type.split(".").slice(-2).join(".");
    return row([
      timestamp(time),
      id,
      shortType,
      traceparent.split("-")[1],
      subject,
      shown.details(),
    ]);
  }
  const value = { metadata: EventMetadata.toJSON(shown.metadata), event: shown.json() };
  return output === "json" ? `${toJson(value)}\n` : `---\n${toYaml(value)}`;
}

function row(cells: readonly (string | undefined)[]): string {
  const padded = Object.values(COLUMNS).map((width, at) =>
    printable(cells[at] || "-").padEnd(width),
  );
  return `${padded.join("  ")}\n`;
}
