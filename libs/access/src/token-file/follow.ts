import { followConfig, loadConfig } from "@paddock/documents";
import type { AuthorityContext } from "@paddock/runtime";
import { parseTokenFile as parse } from "./parse.ts";
import type { Users } from "./users.ts";

export interface TokenFile {
  /** The last good content. */
  readonly users: Users;
  readonly failing: boolean;
}

/** A file that is bad at the start is a UsageError. */
export async function followTokenFile(path: string, context: AuthorityContext): Promise<TokenFile> {
  const { clock, log } = context;
  const { config, bytes: initial } = await loadConfig(path, parse, log);
  const file = { users: config, failing: false };
  const apply = async (users: Users) => void Object.assign(file, { users, failing: false });
  const refused = () => void (file.failing = true);
  context.run("token file", (signal) =>
    followConfig({ path, parse, initial, clock, log, signal, apply, refused }),
  );
  return file;
}
