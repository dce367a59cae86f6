import { readBytes } from "@paddock/documents";
import { fileText } from "@paddock/runtime/encoding";
import type { Credential } from "./credentials.ts";

/** What a kubeconfig's user holds, or names the files of. Data is in base64. */
export interface StoredCredential {
  readonly token?: string | undefined;
  readonly tokenFile?: string | undefined;
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  readonly certData?: string | undefined;
  readonly certFile?: string | undefined;
  readonly keyData?: string | undefined;
  readonly keyFile?: string | undefined;
}

// The kubelet replaces a pod's token at least two minutes before it expires.
const REREAD_MS = 60_000;

export async function readCredential(stored: StoredCredential): Promise<Credential> {
  const { tokenFile, username, password = "", certFile, keyFile } = stored;
  const token = (tokenFile ? await readText(tokenFile) : stored.token)?.trim();
  if (tokenFile && !token) throw new Error(`${tokenFile}: is empty`);
  const basic = username && `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
  return {
    authorization: token ? `Bearer ${token}` : basic,
    cert: await readPem(stored.certData, certFile),
    key: await readPem(stored.keyData, keyFile),
    rereadAfterMs: tokenFile || certFile || keyFile ? REREAD_MS : undefined,
  };
}

export async function readPem(data?: string, file?: string): Promise<string | undefined> {
  if (data) return fileText(Buffer.from(data, "base64"));
  return file ? readText(file) : undefined;
}

export async function readText(path: string): Promise<string> {
  return fileText(await readBytes(path));
}
