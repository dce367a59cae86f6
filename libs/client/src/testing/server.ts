import { cleanUp, startPaddock } from "@paddock/testing";
import { connect, type ConnectOptions, type CallOptions, type Paddock } from "../index.ts";

/** A client that is closed when the test ends. */
export function testClient(port: number, options: ConnectOptions = {}): Paddock {
  const paddock = connect({ server: `127.0.0.1:${port}`, ...options });
  cleanUp(() => paddock.close());
  return paddock;
}

/** Runs the command until the test ends. It has started once `probe` gets an answer. */
export async function testServer(
  args: readonly string[],
  probe: (options: CallOptions) => Promise<unknown>,
  env?: NodeJS.ProcessEnv,
) {
  const launch = async (fileLimitBytes?: number) => {
    const running = await startPaddock(args, { env, fileLimitBytes });
    const exited = new AbortController();
    void running.exited.then(() =>
      exited.abort(new Error(`the server exited: ${running.stderr()}`)),
    );
    await probe({ retryForMs: 60_000, signal: exited.signal });
    return running;
  };
  let running = await launch();

  return {
    /** What the latest process has logged. */
    log: () => running.stderr(),
    signal: (name: NodeJS.Signals) => running.signal(name),
    async stop(this: void, signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
      running.signal(signal);
      await running.exited;
    },
    async start(this: void, { fileLimitBytes }: { fileLimitBytes?: number } = {}): Promise<void> {
      running = await launch(fileLimitBytes);
    },
  };
}
