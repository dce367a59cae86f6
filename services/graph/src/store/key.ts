import * as crypto from "node:crypto";
import { link, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, messageOf, OperatorError } from "@paddock/runtime";
import { fileText } from "@paddock/runtime/encoding";
import { LARGEST_CREDENTIAL_BYTES } from "@paddock/runtime/limits";
import { readFileWithin } from "@paddock/runtime/reading";

const CIPHER = "aes-256-gcm";
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts runs' inputs, and makes the digests that stand for them. */
export class Key {
  readonly #sealing: Buffer;
  readonly #digesting: crypto.KeyObject;

  constructor(secret: string) {
    const derive = (purpose: string): Buffer =>
      Buffer.from(crypto.hkdfSync("sha256", secret, "paddock.graph", purpose, KEY_BYTES));
    this.#sealing = derive("seal");
    this.#digesting = crypto.createSecretKey(derive("digest"));
  }

  static async read(path: string): Promise<Key> {
    const bytes = await readFileWithin(path, LARGEST_CREDENTIAL_BYTES).catch((error: unknown) => {
      throw new OperatorError(`cannot read the graph key: ${messageOf(error)}`);
    });
    // A key in text is the same key however it was saved. Random bytes are taken as they are.
    const text = fileText(bytes);
    const secret = (/^[\t\n -~]*$/.test(text) ? text : bytes.toString("latin1")).trim();
    if (secret.length >= KEY_BYTES) return new Key(secret);
    throw new OperatorError(
      `${path} must hold at least ${KEY_BYTES} characters: \`openssl rand -base64 32\` makes a key`,
    );
  }

  static async readOrCreate(path: string): Promise<Key> {
    // Linking a finished file means that nobody, now or after a crash, reads half of one.
    const draft = `${path}.${crypto.randomUUID()}`;
    try {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      const secret = `${crypto.randomBytes(KEY_BYTES).toString("base64")}\n`;
      await writeFile(draft, secret, { mode: 0o600, flush: true });
      await link(draft, path);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") {
        throw new OperatorError(`cannot create the graph key: ${messageOf(error)}`);
      }
    } finally {
      await rm(draft, { force: true }).catch(() => undefined);
    }
    return Key.read(path);
  }

  /** Keyed, since a plain hash of a short password can be searched. */
  digest(parts: Iterable<string>): string {
    const hmac = crypto.createHmac("sha256", this.#digesting);
    for (const part of parts) hmac.update(`${part.length}:`).update(part);
    return hmac.digest("base64").slice(0, 22);
  }

  /** The result opens only with the same `place`, so it cannot be moved to another run. */
  seal(text: string, place: string): string {
    const nonce = crypto.randomBytes(NONCE_BYTES);
    const cipher = crypto.createCipheriv(CIPHER, this.#sealing, nonce).setAAD(Buffer.from(place));
    const body = [cipher.update(text, "utf8"), cipher.final()];
    return Buffer.concat([nonce, cipher.getAuthTag(), ...body]).toString("base64");
  }

  /** Undefined if it was sealed with another key, or has been changed. */
  open(sealed: string, place: string): string | undefined {
    const bytes = Buffer.from(sealed, "base64");
    const bodyStart = NONCE_BYTES + TAG_BYTES;
    try {
      const nonce = bytes.subarray(0, NONCE_BYTES);
      const decipher = crypto
        .createDecipheriv(CIPHER, this.#sealing, nonce, { authTagLength: TAG_BYTES })
        .setAAD(Buffer.from(place))
        .setAuthTag(bytes.subarray(NONCE_BYTES, bodyStart));
      const text = decipher.update(bytes.subarray(bodyStart)).toString();
      decipher.final();
      return text;
    } catch {
      return undefined;
    }
  }
}
