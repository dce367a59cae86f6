import type { Actor } from "../../soak/workload/actor.ts";
import { deployer, resizer } from "../../soak/workload/cluster.ts";
import { holder } from "../../soak/workload/leases.ts";
import { flasher, requester } from "../../soak/workload/maintenance.ts";
import type { Scene } from "../scene.ts";
import { paced } from "./chore.ts";
import { applier, budgeter, claimant, poolMaker, questioner, teamMaker } from "./cluster.ts";
import { consoleUser, stranger, subscriber, watcher } from "./followers.ts";
import { boskosClient, visitor } from "./leasing.ts";

/** The soak's clients, slowed down, and others that never use a name twice. */
export function actorsFor(scene: Scene): Actor<unknown>[] {
  return [
    paced(holder, 12_000, 3),
    paced(requester, 20_000),
    paced(flasher, 30_000),
    paced(deployer, 30_000),
    paced(resizer, 30_000),
    paced(visitor, 1500),
    paced(boskosClient(scene), 5000),
    paced(questioner, 3000),
    paced(poolMaker, 30_000),
    paced(applier, 8000),
    paced(claimant, 2000),
    paced(teamMaker, 30_000),
    paced(budgeter(), 10_000),
    paced(watcher, 1000),
    paced(subscriber, 10_000),
    paced(consoleUser(scene), 6000),
    paced(stranger(scene), 5000),
  ];
}
