import { cleanUp, eventually } from "@paddock/testing";
import { connect, type Msg } from "nats";
import type { Paddock } from "@paddock/client";
import { expect } from "vitest";

const STREAM = "PADDOCK_LEASING";

/** What `nats sub 'paddock.>'` would show from now on. */
export async function eavesdrop(url: string): Promise<Msg[]> {
  const client = await connect({ servers: url });
  cleanUp(() => client.close());
  const messages: Msg[] = [];
  client.subscribe("paddock.>", { callback: (_, message) => void messages.push(message) });
  await client.flush();
  return messages;
}

/** Waits until JetStream has every event so far, checks their order, and gives them. */
export async function allEvents(url: string, leasing: Paddock["leasing"]) {
  const count = Number((await leasing.listLeases()).cursor.split("-")[1]);
  const client = await connect({ servers: url });
  cleanUp(() => client.close());
  const { streams } = await client.jetstreamManager();
  const arrived = async () => (await streams.info(STREAM)).state.messages;
  await eventually(async () => expect(await arrived()).toBeGreaterThanOrEqual(count), {
    timeoutMs: 60_000,
  });
  const places = Array.from({ length: count }, (_, at) => at + 1);
  const messages = await Promise.all(places.map((seq) => streams.getMessage(STREAM, { seq })));
  expect(messages.map(({ header }) => Number(header.get("ce-sequence")))).toEqual(places);
  return messages.map((message) => ({
    type: message.subject.replace("paddock.leasing.v1.", ""),
    subject: message.header.get("ce-subject"),
    body: JSON.parse(message.string()),
  }));
}
