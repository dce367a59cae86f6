import type { PaddockError } from "@paddock/client";
import type { Runtime } from "@paddock/runtime";
import { refusesCredentials, unavailable } from "./blockers.ts";
import type { NeighbourName } from "./settings.ts";

/** Whatever still needs a denied call makes it again well within this. */
const DENIAL_LASTS_MS = 120_000;

/**
 * Hears how each call to a neighbour ends, for the gauge and the log. A neighbour may allow some
 * calls and deny others, so a denial is not undone by the success of another method.
 */
export function watchLink(
  { service, meter, log, clock }: Runtime,
  neighbour: NeighbourName,
): (method: string, error?: PaddockError) => void {
  const deniedAtMs = new Map<string, number>();
  let answers: boolean | undefined;
  let logged: string | undefined;
  const works = (): boolean =>
    answers === true && [...deniedAtMs.values()].every((at) => clock.now() - at > DENIAL_LASTS_MS);
  meter
    .createObservableGauge("paddock_link_up", {
      description: "0 while a neighbour cannot be reached, or refuses this service's credentials",
    })
    .addCallback((gauge) => {
      if (answers === undefined) return;
      gauge.observe(Number(works()), { service, neighbour });
    });

  return (method, error) => {
    const refused = refusesCredentials(error);
    answers = error?.code !== "UNAVAILABLE" && error?.code !== "UNAUTHENTICATED";
    if (error?.code === "PERMISSION_DENIED") deniedAtMs.set(method, clock.now());
    else if (answers) deniedAtMs.delete(method);

    // Unlike an outage this will not pass by itself, so it is news at once.
    if (refused && logged !== error?.reason) {
      logged = error?.reason;
      log.error(unavailable(neighbour, error).message);
    } else if (logged !== undefined && works()) {
      logged = undefined;
      log.info(`the ${neighbour} service accepts this service's credentials again`);
    }
  };
}
