import type { ProcessSettings } from "@paddock/runtime";
import type { Position } from "@paddock/store";
import { type JetStreamManager, nanos, NatsError, StorageType, type StreamInfo } from "nats";
import { metadataOf, streamName, streamSubjects } from "./wire.ts";

const STREAM_NOT_FOUND = 10059;
const MESSAGE_NOT_FOUND = 10037;

/** Where a service's JetStream stream ends. */
export interface StreamTail {
  /** JetStream's own number for its last message. */
  readonly lastSequence: number;
  /** The last of our events that it holds. */
  readonly lastEvent: Position | undefined;
}

/** Creates the stream if it is missing. One that exists keeps whatever its operator has set. */
export async function findTail(
  manager: JetStreamManager,
  service: string,
  { eventRetention, eventLimit }: ProcessSettings,
): Promise<StreamTail> {
  const name = streamName(service);
  const { state }: StreamInfo =
    (await orMissing(manager.streams.info(name), STREAM_NOT_FOUND)) ??
    (await manager.streams.add({
      name,
      subjects: [streamSubjects(service)],
      storage: StorageType.File,
      // JetStream refuses less than 100 ms.
      max_age: nanos(Math.max(eventRetention, 1000)),
      max_msgs: eventLimit,
    }));
  // Anyone may publish on the stream's subjects, so the last message need not be ours.
  for (let seq = state.last_seq; state.messages > 0 && seq >= state.first_seq; seq--) {
    const message = await orMissing(manager.streams.getMessage(name, { seq }), MESSAGE_NOT_FOUND);
    const lastEvent = metadataOf(message?.header);
    if (lastEvent) return { lastSequence: state.last_seq, lastEvent };
  }
  return { lastSequence: state.last_seq, lastEvent: undefined };
}

function orMissing<T>(request: Promise<T>, code: number): Promise<T | undefined> {
  return request.catch((error: unknown) => {
    if (error instanceof NatsError && error.api_error?.err_code === code) return undefined;
    throw error;
  });
}
