import type { Paddock } from "@paddock/client";

export interface Question {
  readonly service: string;
  readonly method: string;
  readonly request: object;
  /** How many messages to take from a stream that does not end. */
  readonly take?: number;
}

/** A call, and what the release answered. */
export interface Exchange extends Question {
  readonly answer: unknown;
}

/** What need not be the same from one start to the next. */
const PASSING = new Set([
  // Wording, which is for people.
  "message",
  "summary",
  // Opaque. That the release's are still accepted shows in the requests.
  "cursor",
  "nextPageToken",
  // Of this start, or of this cluster's resource versions.
  "freshness",
  "resumes",
]);

/** The keys of an object that a start sets anew, by design. */
function renewedIn(released: object, path: string): string[] {
  // It is applied again when its run resumes.
  if (released.state === "VERTEX_STATE_WAITING") return ["attempts", "resourceVersion"];
  // Its window starts over after an outage.
  return path.endsWith(".recovery") ? ["endTime"] : [];
}

/** A field that is not set becomes null, so that it shows if it is set later. */
export const asJson = (value: unknown) =>
  JSON.parse(JSON.stringify(value, (_, part) => part ?? null));

/** A stream gives a list. */
export async function ask(paddock: Paddock, { service, method, request, take }: Question) {
  const reply = paddock[service][method](request);
  return asJson(Symbol.asyncIterator in reply ? await taken(reply, take) : await reply);
}

async function taken(stream: AsyncIterable<unknown>, most = Infinity): Promise<unknown[]> {
  const messages = [];
  for await (const message of stream) if (messages.push(message) >= most) break;
  return messages;
}

/** One line for each part of the release's answer that is missing or other. More fields may come. */
export function differences(released: unknown, today: unknown, path: string): string[] {
  const differ = (was: unknown, is: unknown, what = "") => [
    `${path}: ${what}was ${JSON.stringify(was)}, and is ${JSON.stringify(is) ?? "gone"}`,
  ];
  if (!isObject(released) || !isObject(today)) {
    return released === today ? [] : differ(released, today);
  }
  if (Array.isArray(released) && released.length !== today.length) {
    return differ(released.length, today.length, "its length ");
  }
  const renewed = renewedIn(released, path);
  return Object.keys(released)
    .filter((key) => !PASSING.has(key) && !renewed.includes(key))
    .flatMap((key) => differences(partOf(released, key), partOf(today, key), `${path}.${key}`));
}

/** Nodes that are equally idle come in no set order. */
function partOf(whole: object, key: string): unknown {
  const part = whole[key];
  return key === "idleNodes" ? part?.toSorted((a, b) => a.node.localeCompare(b.node)) : part;
}

/** A waiter that is over its quota is tried again at each start, so more denials may follow. */
async function lostDenials(paddock: Paddock, pages: readonly Exchange[]): Promise<string[]> {
  if (pages.length === 0) return [];
  const { denials } = asJson(await paddock.quota.listDenials({ pageSize: 1000 }));
  return pages
    .flatMap(({ answer }) => answer.denials)
    .filter((released) => denials.every((today) => differences(released, today, "").length > 0))
    .map((released) => `quota.listDenials: ${JSON.stringify(released)} is gone`);
}

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

export async function askAgain(paddock: Paddock, exchanges: readonly Exchange[]) {
  const found: string[] = [];
  const note = async (call: string, compared: Promise<string[]>) => {
    found.push(...(await compared.catch((error) => [`${call}: ${error.message}`])));
  };
  const denialPages = exchanges.filter(({ method }) => method === "listDenials");
  for (const exchange of exchanges.filter((each) => !denialPages.includes(each))) {
    const call = `${exchange.service}.${exchange.method}(${JSON.stringify(exchange.request)})`;
    const compare = (answer: unknown) => differences(exchange.answer, answer, call);
    await note(call, ask(paddock, exchange).then(compare));
  }
  await note("quota.listDenials", lostDenials(paddock, denialPages));
  return found;
}
