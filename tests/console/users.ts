import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@paddock/testing";

export const tokenOf = (role: string): string => `the-long-token-of-a-${role}`;

/** A user for each role, and named after it. `by-certificate` is an operator who has no token. */
export function tokenFile(): string {
  const users = [
    ...["viewer", "user", "operator", "janitor"].map((name) => ({
      name,
      token: tokenOf(name),
      roles: [name],
    })),
    { name: "by-certificate", roles: ["operator"] },
  ];
  const path = join(tempDir(), "tokens.json");
  writeFileSync(path, JSON.stringify({ users }));
  return path;
}
