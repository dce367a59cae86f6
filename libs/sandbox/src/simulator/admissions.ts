import type { Admission, Pod } from "./pod.ts";

// 198.18.0.0/15 is set aside for tests, so no pod is given a real machine's address.
const ADDRESSES = 2 ** 17;

/** Each running pod's address and start, rebuilt from the pods' own statuses after a restart. */
export class Admissions {
  readonly #byUid = new Map<string | undefined, Admission>();
  readonly #taken = new Set<string>();
  #last = 0;

  /** Takes note of a pod that was admitted before. */
  recall({ metadata, status }: Pod): void {
    if (!status?.podIP || !status.startTime || this.#byUid.has(metadata.uid)) return;
    this.#keep(metadata.uid, { ip: status.podIP, startedAtMs: Date.parse(status.startTime) });
  }

  admit({ metadata: { uid } }: Pod, nowMs: number): Admission {
    return this.#byUid.get(uid) ?? this.#keep(uid, { ip: this.#freeAddress(), startedAtMs: nowMs });
  }

  forget({ metadata: { uid } }: Pod): void {
    this.#taken.delete(this.#byUid.get(uid)?.ip ?? "");
    this.#byUid.delete(uid);
  }

  #keep(uid: string | undefined, admission: Admission): Admission {
    this.#byUid.set(uid, admission);
    this.#taken.add(admission.ip);
    return admission;
  }

  #freeAddress(): string {
    for (let tried = 0; tried < ADDRESSES; tried++) {
      const at = (this.#last = (this.#last + 1) % ADDRESSES);
      const ip = `198.${18 + (at >> 16)}.${(at >> 8) & 255}.${at & 255}`;
      if (!this.#taken.has(ip)) return ip;
    }
    throw new Error(`all ${ADDRESSES} pod addresses are in use`);
  }
}
