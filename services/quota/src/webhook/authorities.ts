import { createAuthority, type KeyPair, validityOf } from "@paddock/certificates";
import { isKubeError, type KubeClient, type ObjectMeta } from "@paddock/kube";
import { NAMESPACE } from "../domain/hierarchy/names.ts";

const HOUR_MS = 3_600_000;
const LIFETIME_MS = 365 * 24 * HOUR_MS;
const RENEWAL_MS = LIFETIME_MS / 3;
/** How long a new authority is only trusted, so that every API server knows it before it signs. */
const INTRODUCTION_MS = HOUR_MS;

export const AUTHORITY_SECRET = "paddock-quota-ca";

/** Both are trusted, so that replicas can change from one to the other each in its own time. */
export interface Authorities {
  readonly current: KeyPair;
  readonly previous?: KeyPair | undefined;
}

interface Secret {
  readonly metadata: ObjectMeta;
  readonly data?: Readonly<Record<string, string>>;
}

/** Gives back what it was given, unless an authority is due to be made or dropped. */
export async function rotate(held: Authorities | undefined, nowMs: number): Promise<Authorities> {
  const leftMs = (pair: KeyPair | undefined) => (pair ? validityOf(pair).untilMs - nowMs : 0);
  if (held && leftMs(held.current) > RENEWAL_MS) {
    return held.previous && leftMs(held.previous) <= 0 ? { current: held.current } : held;
  }
  const current = await createAuthority(`paddock-quota@${nowMs}`, {
    nowMs,
    lifetimeMs: LIFETIME_MS,
  });
  return { current, previous: leftMs(held?.current) > 0 ? held?.current : undefined };
}

export function signerOf({ current, previous }: Authorities, nowMs: number): KeyPair {
  const madeAtMs = validityOf(current).untilMs - LIFETIME_MS;
  const outlastsIntroduction = previous && validityOf(previous).untilMs > nowMs + INTRODUCTION_MS;
  return outlastsIntroduction && nowMs < madeAtMs + INTRODUCTION_MS ? previous : current;
}

export function bundleOf({ current, previous }: Authorities): string {
  return current.cert + (previous?.cert ?? "");
}

/** The authorities that all replicas share, made or rotated first if that is due. */
export async function sharedAuthorities(
  cluster: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<Authorities> {
  const type = { apiVersion: "v1", kind: "Secret" };
  const ref = { ...type, namespace, name: AUTHORITY_SECRET };
  while (true) {
    const secret = await cluster.find<Secret>(ref, { signal });
    const held = secret && decode(secret);
    const wanted = await rotate(held, cluster.clock.now());
    if (wanted === held) return held;
    const metadata = secret?.metadata ?? { namespace, name: AUTHORITY_SECRET };
    const body = { ...type, metadata, data: encode(wanted) };
    try {
      if (secret) await cluster.replace(ref, body, { signal });
      else await createWithNamespace(cluster, ref, body, signal);
      return wanted;
    } catch (error) {
      // Another replica was first, and its authority is as good.
      if (!isKubeError(error, "Conflict") && !isKubeError(error, "AlreadyExists")) throw error;
    }
  }
}

async function createWithNamespace(
  cluster: KubeClient,
  ref: { apiVersion: string; kind: string; namespace: string },
  body: object,
  signal: AbortSignal,
): Promise<void> {
  try {
    await cluster.create(ref, body, { signal });
  } catch (error) {
    if (!isKubeError(error, "NotFound")) throw error;
    await cluster.create(
      NAMESPACE,
      { ...NAMESPACE, metadata: { name: ref.namespace } },
      { signal },
    );
    await cluster.create(ref, body, { signal });
  }
}

function encode({ current, previous }: Authorities): Record<string, string | undefined> {
  const base64 = (pem: string | undefined) => pem && Buffer.from(pem).toString("base64");
  return {
    "ca.crt": base64(current.cert),
    "ca.key": base64(current.key),
    "previous.crt": base64(previous?.cert),
    "previous.key": base64(previous?.key),
  };
}

/** A damaged pair counts as none, and so is replaced. */
function decode({ data = {} }: Secret): Authorities | undefined {
  const pem = (key: string) => Buffer.from(data[key] ?? "", "base64").toString();
  const pairOf = (stem: string): KeyPair | undefined => {
    const pair = { cert: pem(`${stem}.crt`), key: pem(`${stem}.key`) };
    try {
      validityOf(pair);
      return pair;
    } catch {
      return undefined;
    }
  };
  const current = pairOf("ca");
  return current && { current, previous: pairOf("previous") };
}
