import { describeExit, startProgram } from "@paddock/process";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { LARGEST_CREDENTIAL_BYTES } from "@paddock/runtime/limits";
import { readWithin, TooLarge } from "@paddock/runtime/reading";
import type { Environment } from "@paddock/runtime/settings";

/** Long enough to log in through a browser. */
const TIMEOUT_MS = 120_000;

/** It keeps the terminal and stderr, to ask for a password, but stdin is the user's own input. */
export async function tokenFromCommand(command: string, env: Environment): Promise<string> {
  const program = await startProgram(["/bin/sh", "-c", command], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
    ownGroup: false,
  });
  const { stdout } = program.child;
  const timer = setTimeout(() => {
    program.signal("SIGKILL");
    stdout?.destroy(new OperatorError("the token command did not end in two minutes"));
  }, TIMEOUT_MS);
  try {
    const [printed, exit] = await Promise.all([
      readWithin(stdout ?? [], LARGEST_CREDENTIAL_BYTES),
      program.exited,
    ]);
    if (exit.code === 0) return printed.toString();
    throw new OperatorError(`the token command ${describeExit(exit)}`);
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    program.signal("SIGKILL");
    throw new OperatorError(`what the token command prints ${error.message}`);
  } finally {
    clearTimeout(timer);
  }
}

/** The kubeconfig's user, as a source of tokens, and the name of the context that chose it. */
export async function openKubeconfig(
  path: string,
  contextName: string | undefined,
  env: Environment,
) {
  const { kubeconfigCluster } = await import("@paddock/kube/kubeconfig");
  const { context, credentials, impersonate } = await kubeconfigCluster(path, env, contextName);
  const refuse = (problem: string) =>
    new UsageError(
      `${path}: the user of "${context}" ${problem}: try --token-command with \`kubectl create token\``,
    );
  // Calling as the token's own user would use more power than the kubeconfig asks for.
  if (impersonate) throw refuse("impersonates another");
  return {
    context,
    async token(this: void): Promise<string> {
      const { authorization } = await credentials(AbortSignal.timeout(TIMEOUT_MS));
      const [, token] = /^Bearer (.+)$/.exec(authorization ?? "") ?? [];
      if (token === undefined) throw refuse("has no token");
      return token;
    },
  };
}
