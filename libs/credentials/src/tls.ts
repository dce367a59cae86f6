import { createPrivateKey, X509Certificate } from "node:crypto";
import { UsageError } from "@paddock/runtime/errors";
import { readSecret } from "./files.ts";

/** Each is a PEM file. */
export interface TlsFiles {
  /** The authorities that may vouch for the server. Default: those that Node trusts. */
  caFile?: string | undefined;
  /** A client certificate, followed by any intermediates. */
  certFile?: string | undefined;
  /** Its private key, with no passphrase. */
  keyFile?: string | undefined;
}

/** As `tls.connect` takes it. */
export interface TlsMaterial {
  readonly ca?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
}

/** Reads and checks the files, since OpenSSL's own errors name neither the file nor the fault. */
export function readTls({ caFile, certFile, keyFile }: TlsFiles): TlsMaterial {
  const ca = caFile ? readCertificate("the CA file", caFile).pem : undefined;
  if (!certFile && !keyFile) return { ca };
  if (!certFile || !keyFile) {
    throw new UsageError(
      `a client certificate needs its key, but only ${certFile || keyFile} is given`,
    );
  }
  const { pem: cert, first } = readCertificate("the certificate file", certFile);
  const key = readSecret("the key file", keyFile);
  const parsed = orElse(
    () => createPrivateKey(key),
    `the key file ${keyFile} holds no PEM private key, or one that needs a passphrase`,
  );
  if (first.checkPrivateKey(parsed)) return { ca, cert, key };
  throw new UsageError(`the key in ${keyFile} is not that of the certificate in ${certFile}`);
}

function readCertificate(what: string, path: string) {
  const pem = readSecret(what, path);
  const first = orElse(() => new X509Certificate(pem), `${what} ${path} holds no PEM certificate`);
  return { pem, first };
}

function orElse<Value>(parse: () => Value, problem: string): Value {
  try {
    return parse();
  } catch {
    throw new UsageError(problem);
  }
}
