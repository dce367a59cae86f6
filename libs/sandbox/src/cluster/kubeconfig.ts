import { rename, writeFile } from "node:fs/promises";
import type { KeyPair } from "@paddock/certificates";

const NAME = "paddock-sandbox";

/** Writes a kubeconfig that needs no other file, and that only its owner can read. */
export async function writeKubeconfig(
  path: string,
  { url, ca }: { readonly url: string; readonly ca: string },
  login: KeyPair | { readonly token: string },
): Promise<void> {
  const user =
    "token" in login
      ? login
      : { "client-certificate-data": base64(login.cert), "client-key-data": base64(login.key) };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: NAME, cluster: { server: url, "certificate-authority-data": base64(ca) } }],
    users: [{ name: NAME, user }],
    contexts: [{ name: NAME, context: { cluster: NAME, user: NAME } }],
    "current-context": NAME,
  };
  await writeFile(`${path}.new`, `${JSON.stringify(config, undefined, 2)}\n`, { mode: 0o600 });
  await rename(`${path}.new`, path);
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}
