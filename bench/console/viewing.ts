// What a user of one view waits for, by the browser's own clock, and what the tab holds.
import { setTimeout as delay } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import { median, timed } from "../shared/statistics.ts";
import type { Fleet } from "./fleets.ts";

export interface View {
  readonly path: string;
  /** Matches one node, lease or resource. An empty frame has none. */
  readonly item: string;
  /** Matches once all has come. */
  readonly whole: string;
  /** Whether it can be searched for a lease's owner. */
  readonly showsOwners: boolean;
}

const LIST = { whole: '[aria-busy="false"]', showsOwners: true };
const POOL_TABLE = 'table[aria-label^="Resources of"] td';

export const VIEWS = {
  Fleet: { path: "/fleet", item: ".cells button", ...LIST },
  Leases: { path: "/leases", item: 'table[aria-label="Holders"] td', ...LIST },
  Resources: { path: "/leases?tab=resources", item: 'table[aria-label="Resources"] td', ...LIST },
  Capacity: {
    path: "/capacity",
    item: POOL_TABLE,
    whole: `main:has(${POOL_TABLE}):not(:has(.loading))`,
    showsOwners: false,
  },
} satisfies Record<string, View>;

export interface Opening {
  readonly firstPaintMs: number;
  /** Until the whole list has come, and is drawn. */
  readonly wholeMs: number;
}

export interface Staying extends Opening {
  readonly searchMs?: number;
  /** From a grant until the view shows it. */
  readonly eventMs?: number;
  readonly longestTaskMs: number;
  /** After collection: once the view is whole, and at the end. */
  readonly heapBytes: readonly [number, number];
}

const LAPTOP = { width: 1366, height: 860 };
const PATIENCE_MS = 180_000;

/** A timer set in a frame's callback fires once that frame has been drawn. */
const recorder = ({ item, whole }: View): string => `
  window.drawn = (selector, wanted = true) => new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("gave up waiting on " + selector)), ${PATIENCE_MS});
    const look = () => (document.querySelector(selector) !== null) === wanted
      ? setTimeout(() => resolve(performance.now()))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  });
  window.opening = Promise.all(${JSON.stringify([item, whole])}.map((selector) => drawn(selector)));
  window.longestTaskMs = 0;
  new PerformanceObserver((tasks) => {
    for (const { duration } of tasks.getEntries()) longestTaskMs = Math.max(longestTaskMs, duration);
  }).observe({ type: "longtask" });
`;

/** Opens the view in a new tab, with nothing cached. */
async function inTab<T>(
  browser: Browser,
  { url }: Fleet,
  view: View,
  use: (page: Page, opening: Opening) => Promise<T> | T,
): Promise<T> {
  const page = await browser.newPage({ viewport: LAPTOP });
  try {
    await page.addInitScript(recorder(view));
    await page.goto(url + view.path);
    const [firstPaintMs, wholeMs] = await page.evaluate<[number, number]>("opening");
    return await use(page, { firstPaintMs, wholeMs });
  } finally {
    await page.close();
  }
}

export async function open(
  browser: Browser,
  fleet: Fleet,
  view: View,
  rounds: number,
): Promise<Opening> {
  const all: Opening[] = [];
  while (all.length < rounds) all.push(await inTab(browser, fleet, view, (_, opening) => opening));
  return {
    firstPaintMs: median(all.map(({ firstPaintMs }) => firstPaintMs)),
    wholeMs: median(all.map(({ wholeMs }) => wholeMs)),
  };
}

export function stay(
  browser: Browser,
  fleet: Fleet,
  view: View,
  seconds: number,
): Promise<Staying> {
  return inTab(browser, fleet, view, async (page, opening) => {
    const devTools = await page.context().newCDPSession(page);
    const weigh = async (): Promise<number> => {
      await devTools.send("HeapProfiler.collectGarbage");
      return (await devTools.send("Runtime.getHeapUsage")).usedSize;
    };
    const shown = (wanted: boolean) =>
      page.evaluate(`drawn(${JSON.stringify(view.item)}, ${wanted})`);

    const atFirst = await weigh();
    await page.evaluate("longestTaskMs = 0");
    await delay(1000 * seconds);
    const longestTaskMs = await page.evaluate<number>("longestTaskMs");
    const heapBytes = [atFirst, await weigh()] as const;
    if (!view.showsOwners) return { ...opening, longestTaskMs, heapBytes };

    const owner = "latecomer";
    await page.focus("input[type=search]");
    const searchMs = await timed(async () => {
      await page.keyboard.insertText(owner);
      await shown(false);
    });
    const lease = await fleet.paddock.leasing.acquire({ type: fleet.nodeType, owner });
    const eventMs = await timed(() => shown(true));
    await lease.release("free");
    return { ...opening, searchMs, eventMs, longestTaskMs, heapBytes };
  });
}
