import type { Placer } from "./placer.ts";
import type { Site } from "./site.ts";
import { allowanceOf, type Tie } from "./ties.ts";

interface Seat {
  readonly site: Site;
  readonly room: number;
  taken: number;
}

/** Sites that share every domain that is larger than a node, so that one refusal holds for all. */
interface Lane {
  readonly seats: Seat[];
  next: number;
}

/**
 * Deals out up to `most` copies of a pod, earlier sites first, until no site will take another.
 * It tells the tallies; the caller puts the copies on the sites, each of which must suit the pod.
 */
export function distribute(
  placer: Placer,
  sites: readonly Site[],
  most: number,
): Map<Site, number> {
  const wide = placer.ties.filter((tie) => tie.couples && !tie.tally.topology.perNode);
  const narrow = placer.ties.filter((tie) => !wide.includes(tie));
  const seats = sites.map((site) => ({ site, room: placer.room(site), taken: 0 }));
  let left = most - levelUp(placer, seats, most);

  /** Goes round the lane until it is refused. False if it can never take another copy. */
  const serve = (lane: Lane): boolean => {
    let waiting = false;
    for (let refusals = 0; refusals < lane.seats.length && left > 0;) {
      const seat = lane.seats[lane.next];
      if (!seat) break;
      const free = seat.room - seat.taken;
      const allowed = free > 0 ? allowanceOf(wide, seat.site) : Infinity;
      if (allowed === 0) return true;
      const copies = free > 0 ? Math.min(free, allowed, allowanceOf(narrow, seat.site), left) : 0;
      if (copies > 0) {
        placer.count(seat.site, copies);
        seat.taken += copies;
        left -= copies;
        refusals = 0;
      } else {
        waiting ||= free > 0;
        lane.next = (lane.next + 1) % lane.seats.length;
        refusals++;
      }
    }
    return waiting;
  };

  let lanes = lanesOf(seats, wide);
  for (let before = Infinity; left < before && left > 0;) {
    before = left;
    lanes = lanes.filter(serve);
  }
  return new Map(seats.filter((seat) => seat.taken > 0).map((seat) => [seat.site, seat.taken]));
}

/**
 * A short cut for a pod with one spread. One copy at a time, it would raise every domain to the
 * level at which the first is full, so go there at once. Gives the number placed.
 */
function levelUp(placer: Placer, seats: readonly Seat[], most: number): number {
  const [spread, ...more] = placer.ties.filter((tie) => tie.couples);
  if (!spread?.levels || more.length > 0 || most < seats.length) return 0;
  const { tally } = spread;
  const others = placer.ties.filter((tie) => tie !== spread);
  const held = Array.from({ length: tally.topology.size }, (_, domain) => tally.in(domain));
  const full = [...held];
  const offers = seats.flatMap((seat) => {
    const domain = tally.topology.domainOf(seat.site);
    if (domain === undefined) return [];
    const room = Math.min(seat.room, allowanceOf(others, seat.site));
    full[domain] = (full[domain] ?? 0) + room;
    return { seat, domain, room };
  });
  const level = full.reduce((least, pods) => Math.min(least, pods), Infinity);
  const total = held.reduce((sum, pods) => sum + Math.max(0, level - pods), 0);
  if (total > most) return 0;

  for (const { seat, domain, room } of offers) {
    seat.taken = Math.max(0, Math.min(room, level - tally.in(domain)));
    if (seat.taken > 0) placer.count(seat.site, seat.taken);
  }
  return total;
}

function lanesOf(seats: Seat[], wide: readonly Tie[]): Lane[] {
  if (wide.length === 0) return [{ seats, next: 0 }];
  const lanes = new Map<string, Lane>();
  for (const seat of seats) {
    const key = wide.map(({ tally }) => tally.topology.domainOf(seat.site)).join();
    const lane = lanes.get(key);
    if (lane) lane.seats.push(seat);
    else lanes.set(key, { seats: [seat], next: 0 });
  }
  return [...lanes.values()];
}
