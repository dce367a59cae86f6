import { createFileRegistry, fromBinary, toJson } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { createClient } from "nice-grpc";
import { RetryInfo } from "nice-grpc-error-details";
import { ServerReflectionService } from "nice-grpc-server-reflection";
import { expect, test } from "vitest";
import { all, echo, gate, start } from "../../test/harness.ts";

const method = ServerReflectionService.serverReflectionInfo;

/** `field` is a request's number in reflection.proto. */
function request(field, text) {
  return method.requestDeserialize(
    Buffer.from([(field << 3) | 2, text.length, ...Buffer.from(text)]),
  );
}
const [FILE_BY_NAME, FILE_WITH_SYMBOL, LIST_SERVICES] = [3, 4, 7];

test.each(["v1", "v1alpha"])("%s lists services, and has each file and its imports", async (v) => {
  const { channel } = await start([echo()]);
  const path = `/grpc.reflection.${v}.ServerReflection/ServerReflectionInfo`;
  const client = createClient({ info: { ...method, path } }, channel);
  async function ask(field, text) {
    async function* one() {
      yield request(field, text);
    }
    return (await all(client.info(one())))[0]!;
  }
  async function file(field, text) {
    const response = (await ask(field, text)).getFileDescriptorResponse()!;
    return fromBinary(FileDescriptorProtoSchema, response.getFileDescriptorProtoList_asU8()[0]!);
  }

  const { serviceList } = (await ask(LIST_SERVICES, "*")).getListServicesResponse()!.toObject();
  expect(serviceList).toEqual([{ name: "grpc.health.v1.Health" }, { name: "test.Echo" }]);
  expect((await file(FILE_WITH_SYMBOL, "grpc.health.v1.Health")).service[0]?.name).toBe("Health");
  for (const detail of ["ErrorInfo", "BadRequest"]) {
    expect((await file(FILE_WITH_SYMBOL, `google.rpc.${detail}`)).package).toBe("google.rpc");
  }
  // What a generic client does to print the pause of a shed call.
  const details = await file(FILE_WITH_SYMBOL, "google.rpc.RetryInfo");
  const duration = await file(FILE_BY_NAME, details.dependency[0]);
  const schema = createFileRegistry(details, () => duration).getMessage("google.rpc.RetryInfo")!;
  const pause = RetryInfo.fromPartial({ retryDelay: { seconds: 1, nanos: 5e8 } });
  expect(toJson(schema, fromBinary(schema, RetryInfo.encode(pause).finish()))).toEqual({
    retryDelay: "1.500s",
  });
  const leasing = await file(FILE_WITH_SYMBOL, "paddock.leasing.v1.LeasingService");
  const imports = new Set(leasing.dependency);
  for (const name of imports) {
    for (const next of (await file(FILE_BY_NAME, name)).dependency) imports.add(next);
  }
  expect(imports).toContain("google/protobuf/descriptor.proto");
});

test("an open reflection stream does not hold up a shutdown", async () => {
  const { channel, stop, logs } = await start([echo()]);
  const done = gate();
  async function* requests() {
    yield request(LIST_SERVICES, "*");
    await done.opened;
  }
  const responses = createClient(ServerReflectionService, channel).serverReflectionInfo(requests());
  await responses[Symbol.asyncIterator]().next();
  await stop();
  done.open();
  expect(logs.filter(({ level }) => level !== "info")).toEqual([]);
});
