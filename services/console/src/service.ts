import type { Service } from "@paddock/runtime";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import { gateway } from "./gateway/gateway.ts";
import { Upstream } from "./gateway/upstream.ts";
import { type ConsoleSettings, consoleSettings } from "./settings.ts";

/** The web page, and the gateway through which it calls the other services as its user. */
export const consoleService: Service<ConsoleSettings> = {
  name: "console",
  settings: consoleSettings,
  async start(runtime, settings) {
    // Streams never end by themselves, and would hold up the listener's draining.
    const stopping = new AbortController();
    runtime.run("streams", async (signal) => {
      if (!signal.aborted)
        await new Promise((resolve) => signal.addEventListener("abort", resolve));
      stopping.abort();
    });
    const upstream = new Upstream(runtime, settings);
    runtime.listen(
      "console",
      PORT_OFFSETS.console,
      gateway(runtime, upstream, settings, stopping.signal),
    );
  },
};
