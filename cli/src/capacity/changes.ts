import { Reservation, ResizePoolResponse } from "@paddock/api/capacity";
import { bufferNameOf, TITUS } from "@paddock/capacity-model/internal";
import { PaddockError } from "@paddock/client";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { exactly } from "@paddock/words";
import { withPaddock } from "../shared/connect.ts";
import { doubtsAboutUnits } from "../shared/figures.ts";
import { note, print, printable } from "../shared/output.ts";
import type { Pairs, WriteOptions } from "./options.ts";
import { wholeList } from "./source.ts";

export function resize(
  name: string,
  size: number,
  options: WriteOptions & { etag?: string; dryRun?: boolean },
): Promise<void> {
  const { output, etag, dryRun } = options;
  return withPaddock(options, async ({ capacity }) => {
    const done = await capacity
      .resizePool({ name, size, etag, validateOnly: dryRun })
      .catch((error: unknown) => {
        if (!(error instanceof PaddockError && error.reason === "POOL_NOT_DEFINED")) throw error;
        throw new OperatorError(
          printable(`${error.message}, with \`paddock capacity define ${name}\``),
        );
      });
    const { fromSize, nodes = [] } = done.resize ?? {};
    const change = `${dryRun ? "would be " : ""}resized ${fromSize === undefined ? "" : `from ${fromSize} `}to ${size}`;
    const removal = nodes.length > 0 ? `, removing ${nodes.join(", ")}` : "";
    print(output, ResizePoolResponse.toJSON(done), () =>
      printable(
        fromSize === size ? `${name} is already of size ${size}` : `${name} ${change}${removal}`,
      ),
    );
    const { target, rules } = done.pool ?? {};
    if (!target)
      note("The pool has no target, so the size is only recorded: no node comes or goes.");
    else if (rules?.autoScaling) note("Auto-scaling is on, and may change the size again.");
  });
}

interface ReserveOptions extends WriteOptions {
  readonly buffer?: boolean;
  readonly requests?: Pairs;
  readonly count?: number;
  readonly delete?: boolean;
}

export function reserve(
  pool: string,
  named: string | undefined,
  options: ReserveOptions,
): Promise<void> {
  if ((named !== undefined) === Boolean(options.buffer)) {
    throw new UsageError("give the reservation a name, or else --buffer");
  }
  const name = named ?? bufferNameOf(pool);
  return withPaddock(options, async ({ capacity }) => {
    if (options.delete) {
      await capacity.deleteReservation({ pool, name });
      return print(options.output, { pool, name }, () =>
        printable(`reservation ${name} in ${pool} deleted`),
      );
    }
    const { reservations } = await wholeList(capacity.listReservations, { pool }, "reservations");
    const known = reservations.find((each) => each.name === name);
    const resources = options.requests ?? known?.resources;
    if (!resources) throw new UsageError("say what to reserve: --requests cpu=2,memory=4Gi");
    const count = options.count ?? known?.count ?? 1;
    const { reservation = Reservation.create() } = await capacity.putReservation({
      reservation: { pool, name, resources, count, etag: known?.etag },
    });
    print(options.output, Reservation.toJSON(reservation), () =>
      printable(`${name} reserves ${count} × ${exactly(reservation.resources)} in ${pool}`),
    );
    for (const doubt of doubtsAboutUnits(options.requests ?? {})) note(`warning: ${doubt}`);
    if (!known && named) note(`Pods use it through the label ${TITUS.capacityGroup}=${name}.`);
  });
}
