import { readFileSync } from "node:fs";

/** Whether a process lives. A zombie does not: in a container, nothing may ever reap it. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
