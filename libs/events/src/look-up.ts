// Questions that both the relay and a subscriber ask of JetStream.
import type { EventMetadata } from "@paddock/api/common";
import { type JetStreamManager, NatsError, type StreamInfo } from "nats";
import { metadataOf } from "./wire.ts";

/** JetStream's codes for a consumer, a message and a stream that do not exist. */
const NOT_FOUND = new Set([10014, 10037, 10059]);

export function orMissing<Found>(request: Promise<Found>): Promise<Found | undefined> {
  return request.catch((error: unknown) => {
    const code = error instanceof NatsError ? error.api_error?.err_code : undefined;
    if (NOT_FOUND.has(code ?? 0)) return undefined;
    throw error;
  });
}

/** The last event at or before a message. Anyone may publish on a stream, so not all are ours. */
export async function eventUpTo(
  manager: JetStreamManager,
  { config, state }: StreamInfo,
  messageNumber: number,
): Promise<EventMetadata | undefined> {
  for (let seq = messageNumber; state.messages > 0 && seq >= state.first_seq; seq--) {
    const message = await orMissing(manager.streams.getMessage(config.name, { seq }));
    const event = metadataOf(message?.header);
    if (event) return event;
  }
  return undefined;
}
