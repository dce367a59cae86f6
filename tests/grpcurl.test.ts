import { leasingServer } from "@paddock/client/testing";
import { runCommand, testProgram } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";

const SERVICE = "paddock.leasing.v1.LeasingService";

let grpcurl: (words: string[], request?: object) => ReturnType<typeof runCommand>;

beforeAll(async () => {
  const { path: program } = await testProgram("grpcurl");
  const { address } = await leasingServer();
  grpcurl = (words, request) => {
    const data = request ? ["-d", JSON.stringify(request)] : [];
    return runCommand([program, "-plaintext", ...data, address, ...words]);
  };
});

test("it lists and describes the API with no proto files", async () => {
  expect((await grpcurl(["list"])).stdout.split("\n")).toEqual(
    expect.arrayContaining([SERVICE, "grpc.health.v1.Health"]),
  );
  expect((await grpcurl(["list", SERVICE])).stdout).toContain(`${SERVICE}.AcquireLease`);
  expect((await grpcurl(["describe", "paddock.leasing.v1.Lease"])).stdout).toContain(
    "fencing_token",
  );
});

test("it takes a lease and gives it back", async () => {
  const acquired = await grpcurl([`${SERVICE}/AcquireLease`], {
    clauses: [{ type: "board" }],
    ttl: "60s",
  });
  const { lease } = JSON.parse(acquired.stdout);
  expect(lease).toMatchObject({ ttl: "60s", resources: [{ name: "board-1" }] });
  const released = await grpcurl([`${SERVICE}/ReleaseLease`], { id: lease.id });
  expect(JSON.parse(released.stdout).lease.endReason).toBe("END_REASON_RELEASED");
});

test("it checks health", async () => {
  const { stdout } = await grpcurl(["grpc.health.v1.Health/Check"], { service: SERVICE });
  expect(JSON.parse(stdout)).toEqual({ status: "SERVING" });
});

test("it shows an error's reason", async () => {
  const { stderr } = await grpcurl([`${SERVICE}/AcquireLease`], { clauses: [{ type: "boat" }] });
  expect(stderr).toContain("Code: NotFound");
  expect(stderr).toContain("TYPE_NOT_FOUND");
});
