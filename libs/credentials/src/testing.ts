import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAuthority, issueCertificate, type Lifetime } from "@paddock/certificates";
import { tempDir } from "@paddock/testing";

/** A certificate authority whose certificates are files. Issuing under a `file` again replaces them. */
export async function testPki() {
  const [dir, authority] = [tempDir(), await createAuthority("test")];
  const caFile = join(dir, "ca.pem");
  writeFileSync(caFile, authority.cert);

  async function issue(name: string, options: Lifetime & { hosts?: string[]; file?: string } = {}) {
    const { hosts, file = name, ...lifetime } = options;
    const pair = await issueCertificate(authority, { name, hosts }, lifetime);
    const files = { certFile: join(dir, `${file}.crt`), keyFile: join(dir, `${file}.key`) };
    writeFileSync(files.certFile, pair.cert);
    writeFileSync(files.keyFile, pair.key);
    return files;
  }
  return { dir, caFile, issue };
}
