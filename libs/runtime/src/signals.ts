import { constants } from "node:os";

/** Resolves on the first SIGINT or SIGTERM. A second ends the process at once. */
export function untilSignalled(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    let signalled = false;
    for (const name of ["SIGINT", "SIGTERM"] as const) {
      process.on(name, () => {
        if (signalled) process.exit(128 + constants.signals[name]);
        signalled = true;
        resolve(name);
      });
    }
  });
}
