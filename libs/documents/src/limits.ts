import { DEEPEST_NESTING, LARGEST_FILE_BYTES } from "@paddock/runtime/limits";

export const TOO_LARGE = `is larger than ${LARGEST_FILE_BYTES / 2 ** 20} MiB`;
export const TOO_DEEP = `is nested more than ${DEEPEST_NESTING} levels deep`;
