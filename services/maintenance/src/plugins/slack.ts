import { dig, textAt } from "@paddock/kube/json";
import { nameKey } from "@paddock/kube/objects";
import { leaseRef } from "../domain/checks/time.ts";
import type { SlackHook, SlackThread } from "../domain/config.ts";
import { Shared } from "./deadline.ts";
import { type HttpReply, refusal, send } from "./http.ts";
import { type Lease, takenUntilMs, writeLease } from "./leases.ts";
import type { Render } from "./render.ts";
import type { Surroundings } from "./types.ts";

const PEER = "Slack";

export async function postToHook(
  { hook, channel, message }: SlackHook,
  render: Render,
  signal: AbortSignal,
): Promise<void> {
  const json = { text: await render(message), channel };
  const reply = await send({ peer: PEER, url: hook.reveal(), json }, signal);
  if (reply.text !== "ok") throw slackRefusal(reply, reply.text);
}

/** Keeps each period's messages in one thread, whose parent is the holder of a Lease. */
export class SlackThreads {
  readonly #around: Surroundings;
  /** Nodes are notified in parallel, and would otherwise each start a thread. */
  readonly #parents = new Shared<string, string>();

  constructor(around: Surroundings) {
    this.#around = around;
  }

  async reply(thread: SlackThread, render: Render, signal: AbortSignal): Promise<void> {
    const [title, message] = await Promise.all([render(thread.title), render(thread.message)]);
    const parent = await this.#parents.run(nameKey(thread.lease), () =>
      this.#parent(thread, title, signal),
    );
    await postMessage(thread, message, parent, signal);
  }

  async #parent(thread: SlackThread, title: string, signal: AbortSignal): Promise<string> {
    const { kube, clock } = this.#around;
    const ref = leaseRef(thread.lease.namespace, thread.lease.name);
    const seen = await kube.find<Lease>(ref, { signal });
    const current = seen?.spec?.holderIdentity;
    if (current && clock.now() <= takenUntilMs(seen)) return current;

    const hold = (holder: string, dryRun: boolean) =>
      writeLease(
        kube,
        ref,
        seen,
        { holder, fromMs: clock.now(), durationMs: thread.periodMs },
        { signal, dryRun },
      );
    // If the Lease cannot be written, every attempt would leave another title in the channel.
    await hold("", true);
    const parent = await postMessage(thread, title, undefined, signal);
    await hold(parent, false);
    return parent;
  }
}

/** Returns the message's `ts`. */
async function postMessage(
  { apiUrl, token, channel }: SlackThread,
  text: string,
  parent: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const form = { channel, text: escaped, ...(parent && { thread_ts: parent }) };
  const headers = { authorization: `Bearer ${token.reveal().trim()}` };
  const reply = await send(
    { peer: PEER, url: apiUrl, path: "/chat.postMessage", headers, form },
    signal,
  );
  const ts = textAt(reply.json, "ts");
  if (dig(reply.json, "ok") !== true || !ts) throw slackRefusal(reply, textAt(reply.json, "error"));
  return ts;
}

/** Only an error code is repeated: a proxy's page may quote the hook. */
function slackRefusal(reply: HttpReply, code = ""): Error {
  return refusal(PEER, reply, /^[a-z_]{1,60}$/.test(code) ? code : "not ok");
}
