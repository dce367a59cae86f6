import { isIP } from "node:net";
import { checkServerIdentity, createSecureContext } from "node:tls";
import { LARGEST_REPLY_BYTES } from "@paddock/runtime/limits";
import { type Channel, ChannelCredentials, type ChannelOptions, createChannel } from "nice-grpc";
import { hostOf } from "../addresses.ts";
import type { Tls } from "../credentials/credentials.ts";

const CHANNEL_OPTIONS: ChannelOptions = {
  // grpc-js would send even loopback calls through https_proxy.
  "grpc.enable_http_proxy": 0,
  "grpc.enable_channelz": 0,
  // Retries are ours, and a service config from DNS could only interfere with them.
  "grpc.enable_retries": 0,
  "grpc.service_config_disable_resolution": 1,
  // Otherwise a new channel would be handed the stalled connection that it replaces.
  "grpc.use_local_subchannel_pool": 1,
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 5000,
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 1000,
  "grpc.dns_min_time_between_resolutions_ms": 1000,
  // The size of a request is for the server to judge, which gives a reason.
  "grpc.max_receive_message_length": LARGEST_REPLY_BYTES,
};

/** grpc-js always names a server in the handshake, where Node allows no IP address. */
const NO_NAME = "paddock.invalid";

export function openChannel(address: string, tls: Tls | undefined): Channel {
  if (!tls) return createChannel(address, ChannelCredentials.createInsecure(), CHANNEL_OPTIONS);
  const { serverName, ...material } = tls;
  const name = serverName || hostOf(address);
  const credentials = ChannelCredentials.createFromSecureContext(createSecureContext(material), {
    checkServerIdentity: (_asked, certificate) => checkServerIdentity(name, certificate),
  });
  return createChannel(address, credentials, {
    ...CHANNEL_OPTIONS,
    "grpc.ssl_target_name_override": isIP(name) ? NO_NAME : name,
    "grpc.default_authority": address,
  });
}
