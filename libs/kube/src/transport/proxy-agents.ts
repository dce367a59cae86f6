// In a bundle, a dynamic import of a CommonJS package has no named exports. This module has.
export { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
export { SocksProxyAgent } from "socks-proxy-agent";
