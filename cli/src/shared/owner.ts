import { hostname, userInfo } from "node:os";

/** Who is at this terminal, as `user@host`. */
export function defaultOwner(): string {
  return `${userName()}@${hostname()}`;
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no entry in /etc/passwd.
    return process.env.USER || `uid-${process.getuid?.()}`;
  }
}
