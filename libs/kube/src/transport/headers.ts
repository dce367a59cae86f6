import { KubeError } from "../errors.ts";
import type { Identity } from "../options.ts";

export type Headers = Record<string, string | string[]>;

export function impersonationHeaders({ user, uid, groups = [], extra = {} }: Identity): Headers {
  // The server ignores an empty header, which would leave the request with our own powers.
  if (user === "") throw new KubeError("BadRequest", "cannot impersonate a user with no name");
  const headers: Headers = { "impersonate-user": headerValue(user) };
  if (uid) headers["impersonate-uid"] = headerValue(uid);
  if (groups.length > 0) headers["impersonate-group"] = groups.map(headerValue);
  for (const [key, values] of Object.entries(extra)) {
    headers[`impersonate-extra-${headerKey(key)}`] = values.map(headerValue);
  }
  return headers;
}

function headerValue(text: string): string {
  // HTTP would trim the spaces, and so name someone else.
  if (/\p{Cc}|^ | $/u.test(text)) {
    const problem = "it has a control character, or a space at one end";
    throw new KubeError("BadRequest", `cannot impersonate ${JSON.stringify(text)}: ${problem}`);
  }
  // Node writes a header's characters as single bytes, and the server reads UTF-8.
  return Buffer.from(text).toString("latin1");
}

// The server lowers the name's case and then unescapes it, so capitals are escaped too.
function headerKey(key: string): string {
  return key.replace(/[^a-z0-9._-]+/g, (run) =>
    Buffer.from(run).toString("hex").replace(/../g, "%$&"),
  );
}

/** The texts in a Warning header, each of which is written as `299 - "text"`. */
export function warningsIn(header: string): string[] {
  const text = Buffer.from(header, "latin1").toString();
  return Array.from(text.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g), ([, quoted = ""]) =>
    quoted.replace(/\\(.)/g, "$1").replace(/\p{Cc}/gu, " "),
  );
}
