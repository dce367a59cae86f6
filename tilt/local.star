"""Everything as local processes, on the sample fleet of `paddock dev`."""

load("./buttons.star", "button", "test_buttons")
load("./sandbox.star", "PADDOCK", "sample_teams", "sandbox")
load("./service.star", "service")

SERVICES = ["leasing", "graph", "capacity", "quota", "maintenance"]

def run_locally(port_base, data_dir):
    """Each service has 20 ports from its own base, and finds the others by their variables."""
    ports = {name: port_base + 20 * at for at, name in enumerate(SERVICES + ["console"])}
    servers = {"PADDOCK_%s_SERVER" % name.upper(): "127.0.0.1:%d" % ports[name] for name in SERVICES}
    env = sandbox(port_base, data_dir)
    env.update(servers)

    def sample(name):
        return ["--%s-config" % name, os.path.join(data_dir, name + ".yaml")]

    service("leasing", ports["leasing"], env, sample("leasing"), pages={"Boskos": (1, "metric?type=gpu-node")})
    service("graph", ports["graph"], env)
    service("capacity", ports["capacity"], env, sample("capacity"))
    service("quota", ports["quota"], env, ["--quota-install-crds", "--quota-register-webhooks"])
    service("maintenance", ports["maintenance"], env, sample("maintenance"), pages={"status": (9, "")})
    traces = ["--console-trace-buffer", env["OTEL_EXPORTER_OTLP_ENDPOINT"]]
    service("console", ports["console"], env, traces, pages={"console": (3, "")})

    sample_teams(ports["quota"], data_dir)
    button("demo", PADDOCK + ["demo"], env=env, needs=SERVICES + ["teams"])
    test_buttons()
