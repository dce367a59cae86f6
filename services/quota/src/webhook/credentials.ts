import { join } from "node:path";
import { issueCertificate, type KeyPair, validityOf } from "@paddock/certificates";
import type { KubeClient } from "@paddock/kube";
import { codeOf, messageOf, UsageError } from "@paddock/runtime";
import { fileText } from "@paddock/runtime/encoding";
import { LARGEST_CREDENTIAL_BYTES } from "@paddock/runtime/limits";
import { readFileWithin } from "@paddock/runtime/reading";
import { bundleOf, sharedAuthorities, signerOf } from "./authorities.ts";
import type { Address } from "./configurations.ts";

export interface Credentials {
  readonly serving: KeyPair;
  /** What the API server must trust, unless that is a public authority. */
  readonly caBundle: string | undefined;
}

/** Gives the credentials to use now. It is asked again and again. */
export type CredentialSource = (signal: AbortSignal) => Promise<Credentials>;

/** Each replica issues its own certificate, whose key never leaves its memory. */
export function selfMade(
  cluster: KubeClient,
  namespace: string,
  address: Address,
): CredentialSource {
  let issued: { signer: KeyPair; serving: KeyPair } | undefined;
  return async (signal) => {
    const authorities = await sharedAuthorities(cluster, namespace, signal);
    const nowMs = cluster.clock.now();
    const signer = signerOf(authorities, nowMs);
    if (issued?.signer.cert !== signer.cert) {
      const subject = { name: "paddock-quota", hosts: hostsOf(address) };
      const lifetimeMs = validityOf(signer).untilMs - nowMs;
      issued = { signer, serving: await issueCertificate(signer, subject, { nowMs, lifetimeMs }) };
    }
    return { serving: issued.serving, caBundle: bundleOf(authorities) };
  };
}

/** The files of a mounted TLS Secret, as cert-manager writes it. */
export async function readCredentials(dir: string): Promise<Credentials> {
  const read = async (file: string) =>
    fileText(await readFileWithin(join(dir, file), LARGEST_CREDENTIAL_BYTES));
  try {
    const serving = { cert: await read("tls.crt"), key: await read("tls.key") };
    validityOf(serving);
    const caBundle = await read("ca.crt").catch((error: unknown) => {
      if (codeOf(error) !== "ENOENT") throw error;
      return undefined;
    });
    return { serving, caBundle };
  } catch (cause) {
    const problem = `${dir} has no usable tls.crt and tls.key: ${messageOf(cause)}`;
    throw new UsageError(`--quota-tls-dir: ${problem}`, { cause });
  }
}

function hostsOf(address: Address): string[] {
  const registered =
    "url" in address
      ? new URL(address.url).hostname.replace(/^\[|\]$/g, "")
      : `${address.service.name}.${address.service.namespace}.svc`;
  return [...new Set([registered, "127.0.0.1", "localhost"])];
}
