import type { Webhook } from "../domain/config.ts";
import { renderJson } from "../domain/template/json.ts";
import type { Subject } from "../domain/template/types.ts";
import { refusal, send } from "./http.ts";
import type { Render } from "./render.ts";

const PEER = "the webhook";

export async function callWebhook(
  notifier: string,
  webhook: Webhook,
  subject: Subject,
  render: Render,
  signal: AbortSignal,
): Promise<void> {
  const { url, message, body } = webhook;
  const json = body
    ? await renderJson(body, render)
    : {
        notifier,
        node: subject.node.name,
        profile: subject.profile,
        state: subject.state,
        since: new Date(subject.transitionMs).toISOString(),
        message: message && (await render(message)),
      };
  const headers = Object.fromEntries(
    [...webhook.headers].map(([name, value]) => [name, value.reveal().trim()]),
  );
  const reply = await send({ peer: PEER, url: url.reveal(), headers, json }, signal);
  if (!reply.ok) throw refusal(PEER, reply);
}
