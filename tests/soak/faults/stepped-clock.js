// Loaded ahead of a service, whose injected clock reads `Date`. On SIGUSR2 it takes an offset in
// milliseconds from the file `clock-offset`. As with a real step, timers run on undisturbed.
import { readFileSync, rmSync } from "node:fs";

const realNow = Date.now;
let offsetMs = 0;

Date.now = () => realNow() + offsetMs;
globalThis.Date = new Proxy(Date, {
  construct: (real, given, made) =>
    Reflect.construct(real, given.length > 0 ? given : [Date.now()], made),
});

process.on("SIGUSR2", () => {
  offsetMs = Number(readFileSync("clock-offset", "utf8"));
  rmSync("clock-offset");
});
