// `.ci/run` compares the protos with each release. This shows what that comparison catches.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/build/root.ts";
import { imageOfProtos, protoBreaks } from "../../scripts/release/protos.ts";

const image = imageOfProtos();

function breaksAfter(edit: (proto: string) => string): string[] {
  const dir = tempDir();
  for (const name of ["buf.yaml", "proto"])
    cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  const path = join(dir, "proto/paddock/common/v1/blocker.proto");
  writeFileSync(path, edit(readFileSync(path, "utf8")));
  return protoBreaks(image, dir);
}

test("an image holds our own files alone", () => {
  const names = fromBinary(FileDescriptorSetSchema, image).file.map(({ name }) => name);
  expect(names).toContain("paddock/leasing/v1/leasing_service.proto");
  expect(names.filter((name) => !name.startsWith("paddock/"))).toEqual([]);
});

test("a new field passes", () => {
  expect(breaksAfter((proto) => proto.replace("string ref", "bool new = 99; $&"))).toEqual([]);
});

test("a field that is removed or given another type is named", () => {
  const edit = (proto) =>
    proto.replace(/string ref.*/, "").replace("string reason", "int32 reason");
  expect(breaksAfter(edit)).toEqual([
    expect.stringMatching(/"ref" on message "Blocker" was deleted/),
    expect.stringMatching(/"reason" on message "Blocker" changed type/),
  ]);
});
