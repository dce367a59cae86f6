# The development loop: `tilt up`, or `tilt ci` to check that everything starts.
# Each part is a local process that runs from source, so nothing needs Docker.

load("./tilt/sandbox.star", "sandbox")
load("./tilt/service.star", "service")

config.define_string("port-base", usage="the first port to use (default: 7400)")
port_base = int(config.parse().get("port-base", "7400"))

env = sandbox(port_base)

# Each service has 20 ports from its own base.
service("leasing", port_base, env, flags=["--leasing-config", "tilt/leasing.yaml"])
service("graph", port_base + 20, env, needs=["cluster"])
