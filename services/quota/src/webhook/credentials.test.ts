import { X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAuthority } from "@paddock/certificates";
import { savedText, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { bundleOf, rotate, signerOf } from "./authorities.ts";
import { readCredentials } from "./credentials.ts";

const HOUR_MS = 3_600_000;
const day = (count: number) => Date.UTC(2030, 0, 1) + count * 24 * HOUR_MS;

test("an authority is trusted before it signs, and until it ends", async () => {
  const first = await rotate(undefined, day(0));
  expect(await rotate(first, day(243))).toBe(first);

  const second = await rotate(first, day(244));
  expect(bundleOf(second)).toBe(second.current.cert + first.current.cert);
  expect(signerOf(second, day(244) + HOUR_MS - 1)).toBe(first.current);
  expect(signerOf(second, day(244) + HOUR_MS)).toBe(second.current);

  expect(await rotate(second, day(364))).toBe(second);
  expect(bundleOf(await rotate(second, day(365)))).toBe(second.current.cert);
});

test("an authority that ended while nobody served is replaced at once", async () => {
  const fresh = await rotate(await rotate(undefined, day(0)), day(400));
  const signer = signerOf(fresh, day(400));
  expect(bundleOf(fresh)).toBe(signer.cert);
  expect(Date.parse(new X509Certificate(signer.cert).validTo)).toBe(day(765));
});

test("files must hold a pair that belongs together", async () => {
  const dir = tempDir();
  const [pair, other] = [await createAuthority("one"), await createAuthority("other")];
  await expect(readCredentials(dir)).rejects.toThrow(/--quota-tls-dir: .*tls\.crt/);
  writeFileSync(join(dir, "tls.crt"), pair.cert);
  writeFileSync(join(dir, "tls.key"), other.key);
  await expect(readCredentials(dir)).rejects.toThrow("the key is not the certificate's");
  writeFileSync(join(dir, "tls.key"), pair.key);
  expect(await readCredentials(dir)).toEqual({ serving: pair, caBundle: undefined });
});

test("files give the same credentials however they were saved", async () => {
  const [dir, pair] = [tempDir(), await createAuthority("one")];
  const keys = new Map(savedText(pair.key));
  for (const [form, bytes] of savedText(pair.cert)) {
    for (const name of ["tls.crt", "ca.crt"]) writeFileSync(join(dir, name), bytes);
    writeFileSync(join(dir, "tls.key"), keys.get(form));
    const { serving, caBundle } = await readCredentials(dir);
    expect([serving.key.trim(), caBundle.trim()], form).toEqual([
      pair.key.trim(),
      pair.cert.trim(),
    ]);
  }
});
