import { spawn } from "node:child_process";

// The first line names the target and a second calls the watch off. The end of the input without
// one means that this process died, since the kernel closes its end of the pipe.
const SCRIPT = 'read -r target && [ -n "$target" ] && { read -r _ || kill -s KILL -- "$target"; }';

export interface Watchdog {
  /** `target` is a process id, or a group's id negated. */
  watch(target: number): void;
  dismiss(): void;
}

/** Kills a target when this process dies, even by SIGKILL. Without `/bin/sh` it does nothing. */
export function startWatchdog(): Watchdog {
  // In a session of its own, so that what kills our group leaves it to do its work.
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "paddock-watchdog"], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.on("error", ignore).unref();
  // Out of file descriptors, Node gives no pipe.
  const pipe = shell.pid === undefined ? undefined : shell.stdin.on("error", ignore);
  return {
    watch: (target) => void pipe?.write(`${target}\n`),
    dismiss: () => void pipe?.end("\n"),
  };
}

function ignore(): void {}
