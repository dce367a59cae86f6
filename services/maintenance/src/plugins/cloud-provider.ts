import { readBytes } from "@paddock/documents";
import type { KubeClient } from "@paddock/kube";
import { textAt } from "@paddock/kube/json";
import { nameKey } from "@paddock/kube/objects";
import { fileText } from "@paddock/runtime/encoding";
import type { KubernikusProbe } from "../domain/checks/types.ts";

const KEY = "cloudprovider.conf";

/** The `[Global]` section of OpenStack's cloud provider config, with keys in lower case. */
export type CloudProvider = ReadonlyMap<string, string>;

/** From the Secret, or else from where upstream's chart mounts it. */
export async function readCloudProvider(
  kube: KubeClient,
  secret: KubernikusProbe["secret"],
  signal: AbortSignal,
): Promise<CloudProvider> {
  if (!secret) return parseGlobalSection(fileText(await readBytes(`provider/${KEY}`)));
  const stored = await kube.get({ apiVersion: "v1", kind: "Secret", ...secret }, { signal });
  const encoded = textAt(stored, "data", KEY);
  if (!encoded) throw new Error(`Secret ${nameKey(secret)} has no key ${KEY}`);
  return parseGlobalSection(fileText(Buffer.from(encoded, "base64")));
}

export function parseGlobalSection(text: string): CloudProvider {
  const values = new Map<string, string>();
  let section = "";
  for (const line of text.split("\n").map((one) => one.trim())) {
    section = /^\[(.*?)\]/.exec(line)?.[1] ?? section;
    const [, key, value = ""] = /^([\w-]+)\s*[=:]\s*(.*)$/.exec(line) ?? [];
    if (section.toLowerCase() !== "global" || !key) continue;
    const quoted = /^("""|["'`])(.*)\1(?:\s+[#;].*)?$/.exec(value)?.[2];
    values.set(key.toLowerCase(), quoted ?? value.replace(/\s+[#;].*/, ""));
  }
  return values;
}
