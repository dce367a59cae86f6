import { printTable, printTargets, whole } from "../shared/report.ts";
import { isFlat, type Level, levelsOf, slackers, valueIn } from "./flat.ts";
import type { Measure, Sample } from "./samples.ts";

const COUNTS: readonly Measure[] = ["descriptors", "series", "rows", "objects"];
/** With fewer, a table's size is mostly its empty pages. */
const ROWS_TO_WEIGH = 50;

/** Returns whether the run was flat, under a load that held up. */
export function report(samples: readonly Sample[]): boolean {
  const levels = levelsOf(samples);
  const [grown, slow] = [levels.filter((level) => !isFlat(level)), slackers(samples)];
  const last = samples.at(-1);

  const done = Object.entries(last?.operations ?? {});
  printTable(
    ["Client", "Operations"],
    done.map(([client, count]) => [client, whole(count)]),
  );
  printWork(samples);
  printLevels(levels, ["live heap", "resident", "descriptors", "series"]);
  printLevels(levels, ["store", "write-ahead log", "stream", "stream's slack"]);
  printRowSizes(last);

  for (const { of, measure, early, late, ceiling } of grown) {
    const [from, to, most] = [early, late, ceiling].map((value) => figure(measure, value));
    console.log(`NOT FLAT: ${of}, ${measure}: from ${from} to ${to}, against at most ${most}`);
  }
  for (const client of slow) console.log(`NOT STEADY: the ${client} client slowed down`);
  const none = { bound: { atMost: 0 }, unit: "" } as const;
  printTargets([
    { name: `Levels that grew, of ${levels.length}`, measured: grown.length, ...none },
    { name: `Clients that slowed down, of ${done.length}`, measured: slow.length, ...none },
  ]);
  return grown.length === 0 && slow.length === 0;
}

function printWork(samples: readonly Sample[]): void {
  const [first, last] = [samples[0], samples.at(-1)];
  const processes = last?.readings.filter(({ measure }) => measure === "CPU") ?? [];
  printTable(
    ["Process", "gRPC calls", "Events", "Log, bytes", "CPU, s"],
    processes.map(({ of }) => [
      of,
      ...(["calls", "events", "log", "CPU"] as const).map((measure) =>
        whole(valueIn(last, of, measure) - valueIn(first, of, measure)),
      ),
    ]),
  );
}

function printLevels(levels: readonly Level[], measures: readonly Measure[]): void {
  const shown = levels.filter(({ measure }) => measures.includes(measure));
  const columns = measures.filter((measure) => shown.some((level) => level.measure === measure));
  const cell = (of: string, measure: Measure): string => {
    const level = shown.find((each) => each.of === of && each.measure === measure);
    return level ? `${figure(measure, level.early)} → ${figure(measure, level.late)}` : "";
  };
  printTable(
    ["Early → late", ...columns.map((name) => (COUNTS.includes(name) ? name : `${name}, MiB`))],
    [...new Set(shown.map(({ of }) => of))].map((of) => [of, ...columns.map((by) => cell(of, by))]),
  );
}

function printRowSizes(last: Sample | undefined): void {
  const tables = (last?.readings ?? []).filter(
    ({ measure, value }) => measure === "rows" && value >= ROWS_TO_WEIGH,
  );
  printTable(
    ["Table", "Rows at the end", "Bytes a row, with indexes"],
    tables.map(({ of, value }) => [of, whole(value), whole(valueIn(last, of, "table") / value)]),
  );
}

function figure(measure: Measure, value: number): string {
  return COUNTS.includes(measure) ? whole(value) : (value / 2 ** 20).toFixed(2);
}
