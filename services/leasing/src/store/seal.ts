import { createHmac, randomBytes, randomUUID, timingSafeEqual } from "node:crypto";
import type { Memory, Table } from "@paddock/store/memory";
import type { Receipt } from "../domain/receipt.ts";

const ROW = "key";
/** The digits at the end of a dynamic resource's UUID that tell its type. */
const TYPE_DIGITS = 8;

/**
 * Vouches for what leasing has handed out. Its key is in every backup, so a restored service can
 * tell a grant that it has forgotten from one that a caller made up.
 */
export class Seal {
  readonly #table: Table<{ readonly key: string }>;

  constructor(memory: Memory) {
    this.#table = memory.table("seal", () => ROW);
  }

  /** Within a batch. A store keeps its first key for life. */
  ensureKey(): void {
    if (this.#table.size === 0) this.#table.put({ key: randomBytes(32).toString("base64url") });
  }

  close(receipt: Receipt): string {
    const body = Buffer.from(JSON.stringify(receipt)).toString("base64url");
    return `${body}.${this.#sign(body, "base64url")}`;
  }

  /** Undefined unless this store sealed it. */
  open(sealed: string): Receipt | undefined {
    const [body = "", signature = ""] = sealed.split(".", 2);
    const [given, wanted] = [Buffer.from(signature), Buffer.from(this.#sign(body, "base64url"))];
    if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) return undefined;
    return JSON.parse(Buffer.from(body, "base64url").toString()) as Receipt;
  }

  /** A Boskos client's heartbeat gives nothing but the name to make a lost resource again from. */
  newResourceName(type: string): string {
    return this.#withType(randomUUID(), type);
  }

  isNameOf(type: string, name: string): boolean {
    return this.#withType(name, type) === name;
  }

  #withType(uuid: string, type: string): string {
    const start = uuid.slice(0, -TYPE_DIGITS);
    return start + this.#sign(`${start}\n${type}`, "hex").slice(0, TYPE_DIGITS);
  }

  #sign(text: string, encoding: "base64url" | "hex"): string {
    const row = this.#table.get(ROW);
    if (!row) throw new Error("the store has no key to seal with");
    return createHmac("sha256", row.key).update(text).digest(encoding);
  }
}
