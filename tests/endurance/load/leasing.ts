import { expect } from "vitest";
import type { Scene } from "../scene.ts";
import { chore, refused } from "./chore.ts";

/** A resource of a new type comes, is leased while another gives up waiting for it, and goes. */
export const visitor = chore("resource", async ({ name, fleet }) => {
  const { leasing } = fleet.paddock;
  const resource = { name, type: name, state: "free", labels: { batch: name } };
  await leasing.createResource({ resource });
  const wanted = { type: name, selector: `batch=${name}`, heldState: `${name}-busy` };
  const lease = await leasing.acquire({ ...wanted, owner: name });
  await lease.update({ [name]: "in use" });
  const late = leasing.acquire({ ...wanted, owner: `${name}-late`, timeoutMs: 100 });
  await refused(late, "WAIT_TIMED_OUT");
  await lease.release("free");
  await leasing.listHolds({ owner: name });
  await leasing.deleteResource({ name });
});

/** A Boskos client's cycle, and a poll by one that never comes back for its place. */
export const boskosClient = (scene: Scene) =>
  chore("boskos", async ({ name: owner, fleet }) => {
    const post = (path: string, query: Record<string, string>, body?: string) =>
      fleet.release.request(
        `${scene.boskosUrl}/${path}?${new URLSearchParams({ owner, ...query })}`,
        { method: "POST", headers: { "user-agent": owner }, body },
      );
    const asked = { type: "board", state: "free", dest: "busy" };
    const granted = await post("acquire", { ...asked, request_id: owner });
    expect(granted).toMatchObject({ status: 200 });
    const { name } = JSON.parse(granted.text);
    const replies = [
      await post("update", { name, state: "busy" }, JSON.stringify({ job: owner })),
      await post("acquire", { ...asked, state: "dirty", request_id: `${owner}-gone` }),
      await post("release", { name, dest: "free" }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([200, 404, 200]);
  });
