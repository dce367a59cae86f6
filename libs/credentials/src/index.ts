export { checkToken, readSecret, readToken } from "./files.ts";
export { Rotating } from "./rotating.ts";
export { readTls, type TlsFiles, type TlsMaterial } from "./tls.ts";
