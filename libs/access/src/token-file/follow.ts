import { ConfigFile } from "@paddock/documents";
import { type AuthorityContext, present } from "@paddock/runtime";
import { parseTokenFile } from "./parse.ts";
import type { Users } from "./users.ts";

export interface TokenFile {
  /** The last good content. */
  readonly users: Users;
  readonly failing: boolean;
}

/** A file that is bad at the start is a UsageError. */
export async function followTokenFile(path: string, context: AuthorityContext): Promise<TokenFile> {
  const file = await ConfigFile.load(context, path, parseTokenFile);
  file.follow();
  return {
    get users() {
      return present(file.current);
    },
    get failing() {
      return file.error !== undefined;
    },
  };
}
