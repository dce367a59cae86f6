import { readBytes } from "@paddock/documents";
import type { KubeClient } from "@paddock/kube";
import { textAt } from "@paddock/kube/json";
import { nameKey } from "@paddock/kube/objects";
import type { KubernikusProbe } from "../domain/checks/types.ts";

const KEY = "cloudprovider.conf";

/** The `[Global]` section of OpenStack's cloud provider config. */
export type CloudProvider = ReadonlyMap<string, string>;

/** From the Secret, or else from where upstream's chart mounts it. */
export async function readCloudProvider(
  kube: KubeClient,
  secret: KubernikusProbe["secret"],
  signal: AbortSignal,
): Promise<CloudProvider> {
  if (!secret)
    return parseGlobalSection(Buffer.from(await readBytes(`provider/${KEY}`)).toString());
  const stored = await kube.get({ apiVersion: "v1", kind: "Secret", ...secret }, { signal });
  const encoded = textAt(stored, "data", KEY);
  if (!encoded) throw new Error(`Secret ${nameKey(secret)} has no key ${KEY}`);
  return parseGlobalSection(Buffer.from(encoded, "base64").toString());
}

export function parseGlobalSection(text: string): CloudProvider {
  const values = new Map<string, string>();
  let section = "";
  for (const line of text.split("\n").map((one) => one.trim())) {
    section = /^\[(.*?)\]/.exec(line)?.[1] ?? section;
    const [, key, value = ""] = /^([\w-]+)\s*[=:]\s*(.*)$/.exec(line) ?? [];
    if (section !== "Global" || !key) continue;
    const quoted = /^("""|["'`])(.*)\1(?:\s+[#;].*)?$/.exec(value)?.[2];
    values.set(key, quoted ?? value.replace(/\s+[#;].*/, ""));
  }
  return values;
}
