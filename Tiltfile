# The development loop: `tilt up`, or `tilt ci` to check that everything starts.
# Each part is a local process that runs from source, so nothing needs Docker.

load("./tilt/sandbox.star", "sandbox")
load("./tilt/service.star", "service")

config.define_string("port-base", usage="the first port to use (default: 7400)")
port_base = int(config.parse().get("port-base", "7400"))

env = sandbox(port_base)

# Each service has 20 ports from its own base, and finds the others by their variables.
names = ["leasing", "graph", "capacity", "quota", "maintenance"]
ports = {name: port_base + 20 * at for at, name in enumerate(names)}
env.update({"PADDOCK_%s_SERVER" % name.upper(): "127.0.0.1:%d" % ports[name] for name in names})

service("leasing", ports["leasing"], env, flags=["--leasing-config", "tilt/leasing.yaml"])
service("graph", ports["graph"], env, needs=["cluster"])
service("capacity", ports["capacity"], env, needs=["cluster"])
service("quota", ports["quota"], env, flags=["--quota-install-crds", "--quota-register-webhooks"], needs=["cluster"])
service("maintenance", ports["maintenance"], env, needs=["cluster"])
