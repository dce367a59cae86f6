// What the queue promises, worked out by brute force and with none of the service's code.

export interface Want {
  readonly type?: string;
  readonly name?: string;
  /** `key=value` alone. */
  readonly selector?: string;
  readonly count: number;
}

export interface Thing {
  readonly name: string;
  readonly type: string;
  readonly labels: Readonly<Record<string, string>>;
}

/** A request's clauses. */
type Wants = readonly Want[];

export function suits({ type, name, selector }: Want, thing: Thing): boolean {
  const [key = "", value] = selector?.split("=") ?? [];
  return (
    (!type || type === thing.type) &&
    (!name || name === thing.name) &&
    (!selector || thing.labels[key] === value)
  );
}

/**
 * The most things that the wants can have between them. By König's theorem that is the least, over
 * every subset of the things, of its size plus the wanted counts that reach outside it.
 */
export function mostMet(wants: Wants, all: readonly Thing[]): number {
  const things = all.filter((thing) => wants.some((want) => suits(want, thing)));
  const reaches = wants.map((want) => ({
    count: want.count,
    bits: things.reduce((bits, thing, at) => bits | (Number(suits(want, thing)) << at), 0),
  }));
  let least = Infinity;
  for (let subset = 0; subset < 2 ** things.length; subset++) {
    let cover = 0;
    for (let bits = subset; bits > 0; bits &= bits - 1) cover++;
    for (const { bits, count } of reaches) if (bits & ~subset) cover += count;
    least = Math.min(least, cover);
  }
  return least;
}

/** Whether taking these things leaves someone ahead in the queue with less than they could have. */
export function passesOver(
  ahead: readonly Wants[],
  left: readonly Thing[],
  taken: readonly Thing[],
): boolean {
  return ahead.some((_, last) => {
    const wants = ahead.slice(0, last + 1).flat();
    return mostMet(wants, left) < mostMet(wants, [...left, ...taken]);
  });
}

/** Whether a request can be met whole, at no cost to those ahead of it. */
export function couldBeServed(
  ahead: readonly Wants[],
  own: Wants,
  idle: readonly Thing[],
): boolean {
  const size = own.reduce((sum, { count }) => sum + count, 0);
  if (mostMet(own, idle) < size) return false;
  return mostMet([...ahead.flat(), ...own], idle) === mostMet(ahead.flat(), idle) + size;
}

/** Whether the things, in order, are just what the clauses ask for. */
export function isExactly(wants: Wants, things: readonly Thing[]): boolean {
  const seats = wants.flatMap((want) => Array.from({ length: want.count }, () => want));
  return (
    new Set(things.map(({ name }) => name)).size === seats.length &&
    things.every((thing, at) => seats[at] && suits(seats[at], thing))
  );
}
