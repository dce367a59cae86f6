/** As many as the cursor "recent" goes back. */
const MOST_RECENT = 200;

/** A service's latest events. Its stream never ends, so another is asked where the present is. */
export async function* recentOf<Message extends { cursor: string }>(
  watch: (cursor: string) => AsyncIterable<Message>,
): AsyncGenerator<Message> {
  let present: string | undefined;
  for await (const { cursor } of watch("")) {
    present = cursor;
    break;
  }
  // The first message has only a cursor, which a very busy service may have taken past `present`.
  let count = 0;
  for await (const message of watch("recent")) {
    yield message;
    if (message.cursor === present || count++ === MOST_RECENT) return;
  }
}
