// A release's protos, as a descriptor image that `buf breaking` compares with today's.
import { execFileSync, spawnSync } from "node:child_process";
import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { BUF } from "../build/buf.ts";
import { ROOT } from "../build/root.ts";

export const IMAGE_FILE = "api.binpb";

const PIPE = "-#format=binpb";
/** What buf exits with when it has something to report, and not when it cannot run. */
const FOUND_SOMETHING = 100;

function build(cwd: string, ...flags: string[]): Buffer {
  const bare = ["--as-file-descriptor-set", "--exclude-source-info"];
  return execFileSync(BUF, ["build", ...bare, ...flags, "--output", PIPE], { cwd });
}

/** Our own files alone. */
export function imageOfProtos(): Buffer {
  return build(ROOT, "--exclude-imports");
}

/** One line for each change that would break a client of the image. */
export function protoBreaks(image: Uint8Array, cwd = ROOT): string[] {
  // buf reads no image that lacks its imports, so it is lent today's.
  const against = fromBinary(FileDescriptorSetSchema, image);
  const { file: today } = fromBinary(FileDescriptorSetSchema, build(cwd));
  against.file.unshift(...today.filter(({ name }) => !name.startsWith("paddock/")));

  const { status, stdout, stderr, error } = spawnSync(BUF, ["breaking", "--against", PIPE], {
    cwd,
    input: toBinary(FileDescriptorSetSchema, against),
    encoding: "utf8",
  });
  if (status === 0) return [];
  if (status === FOUND_SOMETHING) return stdout.trimEnd().split("\n");
  throw new Error(`buf breaking failed: ${stderr}`, { cause: error });
}
