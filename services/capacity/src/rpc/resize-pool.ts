import type { ResizePoolRequest, ResizePoolResponse } from "@paddock/api/capacity";
import { isKubeError, isTransient } from "@paddock/kube";
import { type Call, present, requireIdentity, Wakeup } from "@paddock/runtime";
import { replayOf } from "@paddock/store";
import type { Backends } from "../backends.ts";
import { refuse, type Refused } from "../domain/refusals.ts";
import { type Requested, requestResize } from "../domain/resizing.ts";
import { isOpen } from "../domain/rows.ts";
import { recordTarget } from "../scaler/reading.ts";
import { entryMessage, resizeMessage } from "../wire/messages.ts";
import { accepted, mutate, requireRecovered, requireView, rethrow } from "./calls.ts";

const LONGEST_WAIT_MS = 30_000;

/** Stores the resize, and waits for the leader to carry it out. */
export async function resizePool(
  backends: Backends,
  request: ResizePoolRequest,
  call: Call,
): Promise<ResizePoolResponse> {
  const { store, world } = backends;
  const { name, etag, validateOnly } = request;
  const mutation = { request, call };
  requireIdentity(call);
  requireView(backends);
  requireRecovered(backends);
  let requested = await store.replayed<Requested>(replayOf(mutation));
  if (!requested) {
    // So that the etag is checked against the target as it is now.
    const reading = world.staleness ? undefined : await recordTarget(backends, name, call);
    if (isTransient(reading)) rethrow(reading);
    const wanted = { name, size: present(request.size), etag, readRefused: isKubeError(reading) };
    requested = await mutate(backends, mutation, (tx) => requestResize(tx, wanted));
  }
  const { id } = requested;
  if (id !== undefined && !validateOnly) accepted(await outcomeOf(backends, id, call.signal));
  const pool = await store.readPicture(({ entries }) => {
    const entry = entries.get(name);
    return entry && entryMessage(entry);
  });
  return { pool, resize: resizeMessage(requested) };
}

async function outcomeOf(
  { store, clock }: Backends,
  id: string,
  signal: AbortSignal,
): Promise<Refused | undefined> {
  const deadlineMs = clock.now() + LONGEST_WAIT_MS;
  const changed = new Wakeup(clock);
  const unsubscribe = store.onRowsChange(changed.ring);
  try {
    while (!signal.aborted && clock.now() < deadlineMs) {
      const resize = await store.read(({ resizes }) => resizes.get(id));
      if (resize?.failure) return refuse(resize.failure.reason, resize.failure.message);
      if (!resize || !isOpen(resize)) return undefined;
      await changed.wait(signal, deadlineMs - clock.now());
    }
    const message = "the resize is still under way: send the same request again to hear its end";
    return refuse("RESIZE_IN_PROGRESS", message);
  } finally {
    unsubscribe();
  }
}
