"""What the services need around them: packages, NATS, a trace viewer and a cluster."""

DATA_DIR = ".paddock/tilt"
FROM_SOURCE = ["node", "--import", "tsx"]

def sandbox(port_base):
    """Declares them on the ports that `paddock dev` uses, and returns a service's environment."""
    nats_port, traces_port, cluster_port = port_base + 4, port_base + 5, port_base + 6
    traces_url = "http://127.0.0.1:%d" % traces_port

    local_resource(
        "packages",
        cmd=["node", "scripts/build.js", "--install-only"],
        dir=config.main_dir,
        deps=[os.path.join(config.main_dir, "package-lock.json")],
        labels=["sandbox"],
    )
    _part("nats", nats_port, [])
    _part("traces", traces_port, [link(traces_url + "/traces", "traces")])
    _part(
        "cluster",
        cluster_port,
        [],
        http_get=http_get_action(cluster_port, host="127.0.0.1", scheme="https", path="/readyz"),
    )

    return {
        "PADDOCK_DATA_DIR": DATA_DIR,
        "PADDOCK_DATABASE_URL": "",
        "PADDOCK_KUBECONFIG": DATA_DIR + "/cluster/kubeconfig",
        "PADDOCK_LOG_FORMAT": "text",
        "PADDOCK_NATS_URL": "nats://127.0.0.1:%d" % nats_port,
        "OTEL_EXPORTER_OTLP_ENDPOINT": traces_url,
    }

def _part(name, port, links, **check):
    check = check or {"tcp_socket": tcp_socket_action(port, host="127.0.0.1")}
    local_resource(
        name,
        serve_cmd=FROM_SOURCE + ["scripts/sandbox-part.ts", name, str(port), DATA_DIR],
        serve_dir=config.main_dir,
        readiness_probe=probe(period_secs=1, **check),
        resource_deps=["packages"],
        links=links,
        labels=["sandbox"],
    )
