import type { ProcessSettings } from "@paddock/runtime";
import type { Position } from "@paddock/store";
import { type JetStreamManager, nanos, StorageType } from "nats";
import { eventUpTo, orMissing } from "./look-up.ts";
import { streamName, streamSubjects } from "./wire.ts";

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
  const stream =
    (await orMissing(manager.streams.info(name))) ??
    (await manager.streams.add({
      name,
      subjects: [streamSubjects(service)],
      storage: StorageType.File,
      // JetStream refuses less than 100 ms.
      max_age: nanos(Math.max(eventRetention, 1000)),
      max_msgs: eventLimit,
    }));
  const lastSequence = stream.state.last_seq;
  return { lastSequence, lastEvent: await eventUpTo(manager, stream, lastSequence) };
}
