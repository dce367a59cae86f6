import { openAuthority } from "@paddock/access";
import { honourKubeconfigVariable } from "@paddock/kube/settings";
import { startServices, untilSignalled, UsageError, type FlagValues } from "@paddock/runtime";
import { keepHeapSmall } from "./heap.ts";
import { SERVICES } from "./services.ts";

export async function serve(names: readonly string[], flags: FlagValues): Promise<void> {
  if (flags.dataDir !== undefined && flags.databaseUrl !== undefined) {
    throw new UsageError("give --data-dir or --database-url, not both: state is kept in one place");
  }
  keepHeapSmall();
  // Listening from the start, so that a signal on the way up still ends in an orderly stop.
  const signalled = untilSignalled();
  const chosen = SERVICES.filter(({ name }) => names.includes(name));
  const services = await Promise.all(chosen.map((entry) => entry.load()));
  const env = honourKubeconfigVariable(process.env);
  const running = await startServices(services, { flags, env, openAuthority });
  await signalled;
  await running.stop();
}
